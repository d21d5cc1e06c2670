/* The words by which readers know what the probes stored. */
#pragma once

/* The kind of a note that says why a program has no readings. */
#define NOTE_PROBE "probe"

/* The stages of a compile. Each reading of a compiler has one as its outermost frame, a `pass`. */
#define STAGE_START_UP "start-up"

/* With the instantiations that cannot wait, such as those of classes. */
#define STAGE_PARSING "parsing"

/* The same, within a header for which a precompiled one exists that the compiler did not take. */
#define STAGE_PARSING_AGAIN "parsing despite a precompiled header"

/* Instantiating, at the end of the file, the bodies of the functions that were used. */
#define STAGE_DEFERRED "deferred instantiation"

#define STAGE_GENERATING "code generation"
