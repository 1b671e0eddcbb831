/* The variables that start a recording, for a child or for the user's shell. */
#pragma once

#include "record/launch/options.h"
#include "record/launch/spool_folder.h"

#define PPW_RECORDER_LIBRARY PPW_PKGLIBDIR "/libppw.so"

/* Our own environment, without what would make a program restart itself under ppwrun. */
char **ppw_environment_plain(void);
/* The same with the variables that the options set. */
char **ppw_environment_with_settings(const ppw_options *options);

/* The same, with the recorder preloaded and told to write into that folder. Unless we are a rank
 * ourselves, it also holds what ranks on other hosts need to join the run. */
char **ppw_environment_recording(const ppw_options *options, const ppw_spool_folder *folder);

/* Commands for bash or tcsh, after which a program built with ppwcc records itself. */
char *ppw_environment_script(const ppw_options *options);
