id: system.spotlight.search
name: Search for an app in Spotlight
instruction: Search the iPhone for "Calcul" from the Home Screen, and leave the results showing without opening any.
app: com.apple.springboard
difficulty: easy
tags: [smoke, system, search]
requires: {apps: [com.apple.calculator]}
setup:
  - home
checks:
  - {kind: regex_on_screen, text: "(?i)^calcul", in_field: true}
  - {kind: element_exists, text: Top Hit}
  - {kind: element_exists, text: Calculator, in_field: false}
side_effects: {}
solution:
  - gesture: spotlight
  - type: {text: Calcul, submit: false}
