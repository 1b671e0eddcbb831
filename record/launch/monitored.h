/* --prepare, --pack and --snapshot: see format/wire/monitored.h. Each returns an exit status. */
#pragma once

#include "record/launch/options.h"

int ppw_monitored_prepare(const ppw_options *options);
int ppw_monitored_pack(const ppw_options *options);
