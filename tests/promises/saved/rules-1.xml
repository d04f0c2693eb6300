<?xml version="1.0" encoding="UTF-8"?>
<!-- Version 1 of the schema, as users stored it. This file must never be edited. -->
<rulebase version="1" name="sentry">
  <input name="enemy"/>
  <input name="health" min="0" max="100" default="100" bounds="clamped"/>
  <param name="panic" value="15" min="0" max="100"/>
  <symbol name="alarmed"/>
  <symbol name="shots" type="number" initial="0"/>
  <output name="fire"/>
  <output name="move"><option name="stand"/><option name="chase"/><option name="flee"/></output>
  <chunk name="noticing" fire="all">
    <rule><if><is name="enemy"/></if><then><set name="alarmed"/></then></rule>
    <rule><if><test value="shots >= 2"/></if><then><clear name="alarmed"/></then></rule>
  </chunk>
  <chunk name="combat">
    <when><is name="alarmed"/></when>
    <rule>
      <if><any><test value="health &lt; panic"/><is name="move" value="flee"/></any></if>
      <then><set name="move" value="flee"/></then>
    </rule>
    <rule>
      <if><not><is name="enemy" value="false"/></not></if>
      <then><set name="fire"/><add name="shots" value="1"/></then>
    </rule>
    <rule><then><set name="move" value="chase"/></then></rule>
  </chunk>
  <let name="spent" value="10 * shots" output="true"/>
</rulebase>
