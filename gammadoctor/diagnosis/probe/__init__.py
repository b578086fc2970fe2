"""From a probe's episodes to figures, findings and fixes, at any gamma."""
