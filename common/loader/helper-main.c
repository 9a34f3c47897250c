/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* This is clfilters-precompile. See program/helper.h. */

#include "loader/request.h"

int
main (int argc, char **argv)
{
  clf_helper_serve (argv, clf_request_serve);
}
