# The list shows each conversation's latest message. Nothing can take a sent message back, so there is no `delete`.
name: messages
app: com.apple.MobileSMS
title: ^Messages$
empty: ^No Messages$
key: [to]
rows:
  - fields:  # the second text is the date, which moves by itself
      to: {element: [StaticText], nth: 1}
      text: {element: [StaticText], nth: 3, default: ""}
sent:
  tap: Send
  row:
    element: Application
    fields:
      to: {element: [TextField, TextView], pattern: '^To:, (.+)', otherwise: {read: title}}
      text: {element: [TextField, TextView], pattern: '(?s)^(?:i?Message|Text Message), (.+)', default: ""}
causes:
  added: [Send]
  changed: [Send, Delete Message]
  removed: [Delete, Delete Message]
unseen: [Delete Message, Undo Send]
