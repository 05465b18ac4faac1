# <BANNER>
#
# Compiles <NAME> in build/quartus, with virtual pins for all ports but the clocks.
#
#   quartus_sh -t scripts/quartus.tcl [FAMILY DEVICE]
package require ::quartus::project
package require ::quartus::flow

set root [file dirname [file dirname [file normalize [info script]]]]
lassign [expr {$argc >= 2 ? $argv : {{Cyclone V} 5CEBA4F23C7}}] family device
file mkdir [file join $root build quartus]
cd [file join $root build quartus]

project_new -overwrite {<NAME>}
set_global_assignment -name FAMILY $family
set_global_assignment -name DEVICE $device
set_global_assignment -name TOP_LEVEL_ENTITY {<NAME>}
<EACH_RTL>set_global_assignment -name VERILOG_FILE {../../<PATH>}
set_global_assignment -name SDC_FILE {../../constraints/<NAME>.sdc}
<EACH_CROSSINGS>set_global_assignment -name SDC_FILE {../../constraints/<NAME>_crossings.sdc}
set_instance_assignment -name VIRTUAL_PIN ON -to *
<EACH_CLOCK>set_instance_assignment -name VIRTUAL_PIN OFF -to {<PORT>}

execute_module -tool map
execute_module -tool fit
execute_module -tool sta
project_close
