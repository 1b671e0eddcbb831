<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-ppw-run">
    <comment>PPW run</comment>
    <icon name="ppw"/>
    <glob pattern="*.ppw"/>
    <magic priority="80">
      <match type="string" offset="0" value="SQLite format 3">
        <match type="string" offset="68" value="PPW!"/>
      </match>
    </magic>
  </mime-type>
  <mime-type type="application/x-ppw-workspace">
    <comment>PPW workspace</comment>
    <icon name="ppw"/>
    <sub-class-of type="application/xml"/>
    <glob pattern="*.pbw"/>
    <magic priority="80">
      <match type="string" offset="0:256" value="&lt;ppw-workspace"/>
    </magic>
  </mime-type>
</mime-info>
