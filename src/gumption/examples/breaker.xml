<?xml version="1.0" encoding="UTF-8"?>
<!-- Breaker, the deathmatch bot from Alex Champandard's FEAR: the same 18 rules as breaker.brain. -->
<rulebase version="1" name="breaker">
  <input name="obstacle_left"/>
  <input name="obstacle_front"/>
  <input name="obstacle_right"/>
  <input name="collision"/>
  <input name="enemy"/>
  <input name="health_item"/>
  <input name="armour_item"/>
  <input name="enemy_close"/>
  <input name="enemy_far"/>
  <input name="health_low"/>
  <input name="health_full"/>
  <input name="armour_full"/>

  <symbol name="retreat" default="false"/>
  <symbol name="pursue" default="false"/>
  <symbol name="dodge" default="false"/>

  <output name="legs">
    <option name="forward"/>
    <option name="seek"/>
    <option name="flee"/>
    <option name="sidestep"/>
    <option name="avoid"/>
  </output>
  <output name="view">
    <option name="around"/>
    <option name="left"/>
    <option name="right"/>
    <option name="behind"/>
    <option name="enemy"/>
    <option name="health"/>
    <option name="armour"/>
  </output>
  <output name="weapon" persists="true">
    <option name="none"/>
    <option name="rocket_launcher"/>
    <option name="railgun"/>
    <option name="chaingun"/>
    <option name="hyperblaster"/>
  </output>
  <output name="backup_weapon" persists="true">
    <option name="none"/>
    <option name="rocket_launcher"/>
    <option name="railgun"/>
    <option name="chaingun"/>
    <option name="hyperblaster"/>
  </output>
  <output name="fire"/>

  <chunk name="action">
    <rule>
      <if><is name="enemy"/><is name="health_low"/></if>
      <then><set name="retreat"/></then>
    </rule>
    <rule>
      <if><is name="enemy"/><is name="enemy_close" value="false"/></if>
      <then><set name="pursue"/></then>
    </rule>
    <rule>
      <if><is name="enemy"/></if>
      <then><set name="dodge"/></then>
    </rule>
    <rule>
      <then><clear name="retreat"/><clear name="pursue"/><clear name="dodge"/></then>
    </rule>
  </chunk>

  <chunk name="movement">
    <rule>
      <if><is name="collision"/><is name="enemy"/></if>
      <then><set name="legs" value="avoid"/></then>
    </rule>
    <rule>
      <if><is name="retreat"/></if>
      <then><set name="legs" value="flee"/></then>
    </rule>
    <rule>
      <if><is name="pursue"/></if>
      <then><set name="legs" value="seek"/></then>
    </rule>
    <rule>
      <if><is name="dodge"/></if>
      <then><set name="legs" value="sidestep"/></then>
    </rule>
    <rule>
      <then><set name="legs" value="forward"/></then>
    </rule>
  </chunk>

  <chunk name="weapon">
    <rule>
      <if><is name="enemy"/><is name="enemy_far"/></if>
      <then>
        <set name="weapon" value="railgun"/>
        <set name="backup_weapon" value="rocket_launcher"/>
      </then>
    </rule>
    <rule>
      <if><is name="enemy"/><is name="enemy_far" value="false"/></if>
      <then>
        <set name="weapon" value="hyperblaster"/>
        <set name="backup_weapon" value="chaingun"/>
      </then>
    </rule>
  </chunk>

  <chunk name="view">
    <rule>
      <if><is name="enemy"/></if>
      <then><set name="view" value="enemy"/><set name="fire"/></then>
    </rule>
    <rule>
      <if><is name="obstacle_front"/><is name="obstacle_left"/><is name="obstacle_right"/></if>
      <then><set name="view" value="behind"/></then>
    </rule>
    <rule>
      <if><is name="obstacle_front"/><is name="obstacle_left"/></if>
      <then><set name="view" value="right"/></then>
    </rule>
    <rule>
      <if><is name="obstacle_front"/><is name="obstacle_right"/></if>
      <then><set name="view" value="left"/></then>
    </rule>
    <rule>
      <if><is name="health_full" value="false"/><is name="health_item"/></if>
      <then><set name="view" value="health"/></then>
    </rule>
    <rule>
      <if><is name="armour_full" value="false"/><is name="armour_item"/></if>
      <then><set name="view" value="armour"/></then>
    </rule>
    <rule>
      <then><set name="view" value="around"/></then>
    </rule>
  </chunk>
</rulebase>
