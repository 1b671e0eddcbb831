/* The program's own styles, on top of the desktop's theme. */
#pragma once

void ppw_look_install(void);
