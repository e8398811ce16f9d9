# The list shows each conversation's latest message. Nothing can take a sent message back, so there is no `delete`.
name: messages
app: com.apple.MobileSMS
title: ^Messages$
empty: ^No Messages$
key: [to]
rows:  # read from the label, since the order of the texts inside a row is not known. The date is left out, as it changes
  - fields:  # the simulator's plain screens: sender, age, text
      to: {read: label, pattern: '^(.+?), (?:Just now|\d+ (?:min|hr|days?) ago)(?:, |$)'}
      text: {read: label, pattern: '^.+?, (?:Just now|\d+ (?:min|hr|days?) ago), (.+)', default: ""}
  - fields:  # iOS 26: sender, text, date
      to: {read: label, pattern: '^(.+?), (?:.*, )?(?:\d+[:.]\d\d(?: ?[AP]M)?|\pL+day|\d+[/.-]\d+[/.-]\d+)$'}
      text: {read: label, pattern: '^.+?, (.+), [^,]+$', default: ""}
  - fields:  # iOS 18: the same, joined by full stops
      to: {read: label, pattern: '^(.+?)\. (?:.*\. )?(?:\d+[:.]\d\d(?: ?[AP]M)?|\pL+day|\d+[/.-]\d+[/.-]\d+)\.?$'}
      text: {read: label, pattern: '^.+?\. (.+)\. .+$', default: ""}
sent:
  tap: Send
  row:
    element: Application
    fields:
      to: {element: [TextField, TextView], pattern: '^To:, (.+)', otherwise: {read: title}}
      text:
        element: [TextField, TextView]
        named: ^messageBodyField$
        read: value
        otherwise: {element: [TextField, TextView], pattern: '(?s)^(?:i?Message|Text Message), (.+)', default: ""}
causes:
  added: [Send]
  changed: [Send, Delete Message]
  removed: [Delete, trash, bin, Delete Message]
unseen: [Delete Message, Undo Send]
