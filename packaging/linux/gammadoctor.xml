<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-tensorboard-events">
    <comment>TensorBoard event file</comment>
    <icon name="gammadoctor"/>
    <!-- The name ends in a number, which would otherwise make it a manual page. -->
    <glob pattern="*tfevents*" weight="80"/>
  </mime-type>
</mime-info>
