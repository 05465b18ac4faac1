# <BANNER>
#
# The clocks of <NAME>, for Quartus and other tools that read SDC, when it is the top of the design.
# Inside a larger design, leave this file out: the clocks are defined where they are made.
<EACH_CLOCK>create_clock -name {<PORT>} -period <PERIOD> [get_ports {<PORT>}]
