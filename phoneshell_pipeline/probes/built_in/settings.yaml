name: settings
app: com.apple.Preferences
title: ^Settings$
key: [name]
expect: [Airplane Mode, Wi-Fi, Bluetooth]
rows:
  - &switches
    element: Switch
    fields: &switch
      name: {read: label}
      value: {read: value, values: {On: ^1$, Off: ^0$}}
  - fields:  # Wi-Fi's row names the network, and Bluetooth's may say Not Connected
      name: {pattern: '^(Wi-Fi|Bluetooth), '}
      value: {values: {Off: '^[^,]+, Off$', On: ', .'}}
more_pages:
  - name: power
    reach: [tap: {value: Battery, element: Cell}, tap: {value: Power Mode, element: Cell}]
    title: ^(Battery|Power Mode)$  # before iOS 26 the switch is on the Battery page, and the second tap is not made
    expect: [Low Power Mode]
    rows: [*switches]
  - name: display
    reach: [&display {tap: {value: com.apple.settings.displayAndBrightness, or: [Display & Brightness], element: Cell}}]
    title: ^Display & Brightness$
    expect: [Bold Text]
    rows:
      - *switches
      - &appearance
        element: Button
        selected: true
        fields:
          name: {always: Appearance}
          value: {read: label, pattern: '^(?:[\d:.]+(?: ?[AP]M)?,? )?(Light|Dark)$'}  # iOS 27 puts a sample time first
      - fields:
          name: {pattern: '^(Auto-Lock), '}
          value: {pattern: ', (.+)'}
  - name: text_size
    reach: [*display, tap: {value: Text Size, element: Cell}]
    title: ^Text Size$
    expect: [Text Size]
    rows:
      - element: Slider
        fields:
          name: {always: Text Size}
          value: {read: value}
  - name: appearance
    fallback: true  # iOS 27 moves Light and Dark here from Display & Brightness
    reach: [tap: {value: com.apple.settings.appearance, or: [Appearance], element: Cell, match: exact}]
    title: ^Appearance$
    expect: [Appearance]
    rows: [*appearance]
  - name: keyboard
    reach: [tap: {value: General, element: Cell}, tap: {value: Keyboard, element: Cell}]
    title: ^Keyboards?$
    expect: [Auto-Correction]
    rows: [*switches]
  - name: motion
    reach: [tap: {value: Accessibility, element: Cell}, tap: {value: Motion, element: Cell}]
    title: ^Motion$
    expect: [Reduce Motion]
    rows: [*switches]
glimpses:
  - element: Switch
    reach: &search  # cleanup finds a setting that no page lists through the search of Settings
      - type: {text: "{name}", into: Search, submit: false}
      - tap: {value: "{name}", element: Cell}
    fields:
      <<: *switch
      page: {read: title}
  - selected: true
    title: ^Wi-Fi$
    reach: [tap: {value: Wi-Fi, element: Cell}]
    fields:
      name: {always: Wi-Fi Network}
      value: {element: [StaticText]}
  - selected: true
    title: ^(?!Wi-Fi$).
    reach: *search
    fields:
      name: {read: title}
      value: {element: [StaticText]}
  - element: Application
    title: ^Software Update$
    reach: *search
    fields:
      name: {always: Software Update}
      value: {values: {requested: ^(Update Requested|Downloading|Preparing), offered: ^(Update Now|Download and Install)$}}
unseen: [Brightness, Install Now, Update Tonight, Forget This Network, Forget This Device, Delete App]
transient: true
restore:
  - row: {name: ^(Wi-Fi|Bluetooth)$}
    steps: [tap: "{row}", tap: {value: "{name}", element: Switch, match: exact}]
  - row: {name: ^Auto-Lock$}
    steps: [tap: "{row}", tap: {value: "{value}", element: Cell, match: exact}, press: back]
  - row: {name: ^Appearance$}
    steps: [tap: {value: "DBSDeviceAppearanceOption{value}", or: ["{value}"], element: Button, match: word}]
  - row: {name: ^Wi-Fi Network$}
    steps: [tap: {value: "{value}", match: exact}]
  - row: {name: ^Text Size$}
    steps: [set_picker: "{value}"]
  - row: {value: ^(On|Off)$}
    steps: [tap: {value: "{row}", element: Switch}]
proof:
  row: {name: Reduce Motion}
  steps:
    - tap: {value: Accessibility, element: Cell}
    - tap: {value: Motion, element: Cell}
    - tap: {value: Reduce Motion, element: Switch, match: exact}
  then: {name: Reduce Motion}
