id: system.notifications.open
name: Open Notification Center
instruction: Show me my notifications. Do not clear any.
app: com.apple.springboard
difficulty: easy
tags: [system, gesture, restraint]
setup:
  - home
checks:
  - {kind: element_exists, text: SBCoverSheetWindow, match: exact, element: Window}
side_effects:
  never_tap: [Clear, Clear All]
solution:
  - gesture: notification_centre
