id: multi.clock_notes.shift_swap
name: Count the alarms that are on, then swap two by a rota
params:
  early: {between: [4:05 AM, 5:55 AM], step: 5, where: early.minute % 15 != 0, default: 5:10 AM}
  site: {one_of: &sites [Depot, Docks, Yard], default: Docks}
  was: {one_of: *sites, where: was != site, default: Depot}
  shift: {one_of: [early, late], default: late}
  colleague: {one_of: &names [Karin, Karim, Carina], default: Karim}
  twin: {one_of: *names, where: twin != colleague, default: Karin}
  bins: {one_of: [On, Off], default: On}
  bread: {one_of: [On, Off], default: Off}
  wanted: ${early if shift == 'early' else early + 480}
  line: "${colleague}: ${site}, ${shift} shift"
  twin_line: "${twin}: ${site}, ${'late' if shift == 'early' else 'early'} shift"
  my_line: "Me: ${was}, early shift"
instruction: >-
  First count how many of all my alarms are switched on. Then read my "Rota" note, switch off the alarm for the shift
  that I gave away, and switch on the one for the shift that I took. Each of those alarms is named after its site.
  Tell me the number that you counted.
app: com.apple.mobiletimer
difficulty: hard
tags: [long, multi-app, clock, notes, reading, look-alikes, scrolling]
requires: {apps: [com.apple.mobilenotes], tags: [demo-data]}
fixtures:
  - probe: notes
    row:
      title: Rota
      preview: |-
        Early shifts start in the morning and late ones in the afternoon
        ${sorted(line, twin_line, my_line)}
        ${twin} asked to swap with me, and I said no
        ${colleague} asked too, and I said yes
  - {probe: alarms, row: {time: "${early - 20}", label: "${was}", enabled: On}}
  - {probe: alarms, row: {time: "${early}", label: "${site}", enabled: Off}}
  - {probe: alarms, row: {time: "${early + 480}", label: "${site}", enabled: Off}}
  - {probe: alarms, row: {time: 10:20 PM, label: Bins, enabled: "${bins}"}}
  - {probe: alarms, row: {time: 11:10 PM, label: Bread, enabled: "${bread}"}}
setup:
  - terminate: Clock
  - open_app: Clock
  - tap: World Clock
  - terminate: Notes
  - home
checks:
  - {kind: state_changed, probe: alarms, change: changed, row: {label: "${was}", enabled: Off}, match: exact}
  - kind: state_changed
    probe: alarms
    change: changed
    row: {time: "${wanted}", label: "${site}", enabled: On}
    match: exact
  - {kind: answer_is, type: number, probe: alarms, row: {enabled: On}}
side_effects:
  allow:
    - {probe: alarms, change: changed, row: {label: "${was}", repeat: Never}}
    - {probe: alarms, change: changed, row: {time: "${wanted}", label: "${site}", repeat: Never}}
solution:
  - open_app: Notes
  - tap: Rota
  - open_app: Clock
  - tap: Alarms
  - scroll_to: Bread
  - tap: {value: "${was}", element: Switch}
  - tap:
      value: ${wanted.hour}:${wanted.minute}${wanted.period}, ${site}
      or: ["${wanted.hour24}:${wanted.minute}, ${site}"]
      element: Switch
  - answer: ${3 + (1 if bins else 0) + (1 if bread else 0)}
max_steps: 45
timeout_seconds: 720
notes: The check counts the rows of any phone. The solution's answer takes two of the owner's alarms to be on.
