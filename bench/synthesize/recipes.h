/* The commands of a synthetic build. */
#pragma once

#include "bench/synthesize/code.h"

#define TOP_DIRECTORY "/home/user/project"

/* In the strings, '@' stands for the job's name. Paths are relative to the job's directory. */
struct invocation {
	enum tool tool;
	int depth; /* below the make that runs the recipe */
	double cost; /* CPU time, where the mean over all the programs of a build is near 1 */
	const char *command; /* words between bars */
	const char *source, *output;
	const char *reads, *writes; /* the files that it opens itself, but for headers */
};

/* Programs run one after the other, and each ends when those below it have. */
#define MAX_PROGRAMS 4
struct recipe {
	int percent; /* of the jobs in a directory */
	int count;
	struct invocation programs[MAX_PROGRAMS];
};

#define COMPILE_FLAGS "-O2|-g|-Wall|-DNDEBUG|-I../include"

static const struct recipe compile_c = {
	50,
	3,
	{
		{ GCC, 0, 0.08, "gcc|" COMPILE_FLAGS "|-c|@.c|-o|@.o", "@.c", "@.o" },
		{ CC1, 1, 1.9, "/usr/lib/gcc/12/cc1|-quiet|" COMPILE_FLAGS "|@.c|-o|/tmp/cc@.s",
		  "@.c", "@.o", "@.c", "/tmp/cc@.s" },
		{ AS, 1, 0.25, "as|--64|-o|@.o|/tmp/cc@.s", "@.c", "@.o", "/tmp/cc@.s", "@.o" },
	},
};

static const struct recipe compile_cxx = {
	30,
	3,
	{
		{ GXX, 0, 0.08, "g++|" COMPILE_FLAGS "|-c|@.cc|-o|@.o", "@.cc", "@.o" },
		{ CC1PLUS, 1, 4.4,
		  "/usr/lib/gcc/12/cc1plus|-quiet|" COMPILE_FLAGS "|@.cc|-o|/tmp/cc@.s", "@.cc",
		  "@.o", "@.cc", "/tmp/cc@.s" },
		{ AS, 1, 0.4, "as|--64|-o|@.o|/tmp/cc@.s", "@.cc", "@.o", "/tmp/cc@.s", "@.o" },
	},
};

static const struct recipe generate = {
	20,
	2,
	{
		{ SH, 0, 0.06, "/bin/sh|-c|sed s/VERSION/1.0/ @.in >@.inc", .writes = "@.inc" },
		{ SED, 1, 0.08, "sed|s/VERSION/1.0/|@.in", .reads = "@.in" },
	},
};

static const struct recipe *const directory_recipes[] = { &compile_c, &compile_cxx, &generate };

static const struct recipe probe = { 0, 1, { { SH, 0, 0.06, "/bin/sh|-c|test -e @.stamp" } } };

/* These two are also given the files that they gather. */
static const struct recipe archive = {
	0, 1, { { AR, 0, 3, "ar|rcs|@.a", .output = "@.a", .writes = "@.a" } }
};
static const struct recipe link_all = { 0,
					1,
					{ { LD, 0, 0, "ld|-o|@", .output = "@", .writes = "@" } } };

static const struct invocation top_make = { MAKE, .command = "make|-j16" };
static const struct invocation sub_make = { MAKE, .command = "make|-C|@" };
