# This probe protects the owner's open tabs. No capture shows the tab overview, so the probe is `optional`.
name: safari_tabs
app: com.apple.mobilesafari
optional: true
reach:
  - tap: {value: TabOverviewButton, or: [MoreMenuButton], element: Button, match: exact}
  - tap: {value: All Tabs, or: [TabOverviewButton], element: Button, match: exact}
leave:
  - tap: {value: Done, element: Button, match: exact}
title: ^[\d,]+ Tabs?$
key: [kind]  # a tab is the same tab whatever page it shows
rows:
  - fields:
      kind: {always: tab}
      title: {element: [StaticText], nth: 1}
harmless: [added, changed]  # loading a page changes a tab, and a link may open one
unseen: [Close, Add to Reading List, Add to Bookmarks, Add Bookmark]  # a new tab can hide the loss of a closed one
newest_last: true
add:
  - tap: {value: AddTabButton, or: [New Tab], element: Button, match: exact}
delete:
  - tap: {value: Close, within: "{row}", element: Button}
proof:
  row: {kind: tab}
