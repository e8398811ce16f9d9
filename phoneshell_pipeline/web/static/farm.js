// Loads the page again every few seconds, unless it is hidden or someone is selecting text in it.
setInterval(() => {
  if (!document.hidden && getSelection().isCollapsed) location.reload();
}, 4000);
