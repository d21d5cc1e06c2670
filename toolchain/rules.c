/* What is known about each family of tools. A new tool is a new row. */
#include "toolchain/rules.h"

#include <fnmatch.h>

#include "base/path.h"
#include "base/text.h"

#define C_SOURCES                                                                              \
	".c .cc .cpp .cxx .c++ .cp .C .CPP .i .ii .m .mm .mi .mii .cppm .ixx .cu .hip .cl .s " \
	".S .sx .asm .h .hh .hpp .hxx .f .for .f90 .f95 .f03 .f08 .F .F90 .F95 .F03 .F08 "     \
	".adb .ads .go .ll .bc"

#define CPP_VALUED                                                                         \
	"-I -D -U -A -include -imacros -isystem -iquote -idirafter -iprefix -iwithprefix " \
	"-iwithprefixbefore -isysroot -imultilib -imultiarch -MF -MT -MQ -x --param "      \
	"-aux-info -dumpbase -dumpbase-ext -dumpdir -J "

#define GO_VALUED "-p -I -D -trimpath -importcfg -buildid -goversion -asmhdr -symabis -embedcfg "

static const struct tool_rule rules[] = {
	{
		.names = "gcc g++ cc c++ c89 c99 cpp gfortran gccgo clang clang++ flang icx icpx "
			 "nvcc tcc emcc em++",
		.valued = CPP_VALUED
		"-L -l -T -u -z -e -B -F -specs -wrapper --sysroot -Xlinker -Xassembler "
		"-Xpreprocessor -Xclang -Xcompiler -mllvm -target -arch -framework -include-pch "
		"-MJ --serialize-diagnostics -ccbin -gencode "
		/* clang -cc1 and -cc1as */
		"-triple -main-file-name -dependency-file -mrelocation-model -pic-level "
		"-target-cpu -tune-cpu -target-feature -resource-dir -internal-isystem "
		"-internal-externc-isystem -ferror-limit -filetype -split-dwarf-file "
		"-split-dwarf-output -dwarf-debug-producer -dwarf-debug-flags",
		.sources = C_SOURCES,
		.output_options = "-o --output",
		.default_output = "a.out",
		.prefixed = true,
		.staged = true,
	},
	{
		.names = "cc1 cc1plus cc1obj cc1objplus f951 gnat1 go1 lto1 lto-wrapper",
		.valued = CPP_VALUED "-MD -MMD -auxbase -auxbase-strip -fintrinsic-modules-path "
				     "-gnatO",
		.sources = C_SOURCES,
		.output_options = "-o",
		.helper = true,
	},
	{
		.names = "as",
		.valued = "-I --defsym --MD --debug-prefix-map",
		.output_options = "-o",
		.reads_stdin = true,
		.default_output = "a.out",
		.prefixed = true,
		.helper = true,
	},
	{
		.names = "nasm yasm",
		.valued = "-f -F -I -i -D -d -U -P -p -l -MF -MT -MQ -MD",
		.output_options = "-o",
	},
	{
		.names = "ld ld.bfd ld.gold gold ld.lld lld rust-lld ld.mold mold collect2",
		.valued =
			"-plugin --plugin -dynamic-linker --dynamic-linker -m -L -l -T -u -z -e "
			"-h -y -R -soname --soname -rpath --rpath -rpath-link --rpath-link -Map "
			"--script --version-script -version-script --dynamic-list --defsym --wrap "
			"--entry --undefined --sysroot --hash-style --exclude-libs --out-implib "
			"--dependency-file -flavor -mllvm -b --format --oformat",
		.output_options = "-o --output",
		.default_output = "a.out",
		.prefixed = true,
		.helper = true,
	},
	{
		.names = "ar",
		.syntax = SYNTAX_ARCHIVER,
		.valued = "--plugin --target --output",
		.prefixed = true,
	},
	{
		.names = "ranlib",
		.syntax = SYNTAX_IN_PLACE,
		.valued = "--plugin",
		.sources = ".a .lib",
		.prefixed = true,
	},
	{
		.names = "rustc clippy-driver",
		.syntax = SYNTAX_RUSTC,
		.valued =
			"--crate-name --crate-type --edition --emit --out-dir --cfg --check-cfg "
			"--extern --target --print --cap-lints --sysroot --remap-path-prefix "
			"--error-format --json --color --explain --codegen -C -Z -L -l -A -W -D -F",
		.sources = ".rs",
		.output_options = "-o",
		.response_lines = true,
	},
	{
		.names = "go",
		.valued = "-C -p -tags -ldflags -gcflags -asmflags -mod -run",
		.sources = ".go",
		.output_options = "-o",
		.first_source = true,
	},
	{
		.names = "compile asm cgo link",
		.directory = "/pkg/tool/",
		.valued = GO_VALUED "-objdir -importpath -dynimport -dynout -X -extld -extldflags",
		.sources = ".go .s .a",
		.output_options = "-o",
		.helper = true,
		.first_source = true,
		.response_lines = true,
	},
	{
		.names = "javac",
		.valued = "-cp -classpath --class-path -sourcepath --source-path -p --module-path "
			  "-processor -processorpath -s -h -source -target --release -encoding",
		.sources = ".java",
		.output_options = "-d",
		.first_source = true,
	},
	{ .names = "ccache sccache distcc icecc", .syntax = SYNTAX_WRAPPER },
	{
		.names = "sh bash dash ash ksh mksh zsh",
		.syntax = SYNTAX_INTERPRETER,
		.valued = "-o +o -O +O --rcfile --init-file",
		.inline_options = "-c -s",
		.clusters = true,
	},
	{
		.names = "python pypy",
		.syntax = SYNTAX_INTERPRETER,
		.valued = "-W -X --check-hash-based-pycs",
		.inline_options = "-c -m",
		.clusters = true,
	},
	{
		.names = "perl",
		.syntax = SYNTAX_INTERPRETER,
		.valued = "-I -M -m",
		.inline_options = "-e -E",
		.clusters = true,
	},
	{
		.names = "ruby",
		.syntax = SYNTAX_INTERPRETER,
		.valued = "-I -r -E",
		.inline_options = "-e",
		.clusters = true,
	},
	{
		.names = "node nodejs",
		.syntax = SYNTAX_INTERPRETER,
		.valued = "-r --require --import --loader -C --conditions",
		.inline_options = "-e --eval -p --print",
	},
	{
		.names = "lua luajit tclsh php",
		.syntax = SYNTAX_INTERPRETER,
		.valued = "-l -d -c -encoding",
		.script_options = "-f",
		.inline_options = "-e -r",
	},
	{
		.names = "awk gawk mawk nawk",
		.syntax = SYNTAX_INTERPRETER,
		.valued = "-v -F",
		.script_options = "-f --file",
		.sources = ".awk",
	},
	{
		.names = "java",
		.syntax = SYNTAX_INTERPRETER,
		.valued = "-cp -classpath --class-path -p --module-path --add-modules --add-opens "
			  "--add-exports --source",
		.script_options = "-jar",
		.sources = ".java",
	},
};

#define ALNUM6 "[[:alnum:]][[:alnum:]][[:alnum:]][[:alnum:]][[:alnum:]][[:alnum:]]"
#define HEX6 "[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]"

/* Drivers name these by absolute paths, in whatever directory TMPDIR says. */
static const char *const temporary_patterns[] = {
	"*/cc" ALNUM6 ".[osi]", "*/cc" ALNUM6 ".ii",	       "*/cc" ALNUM6 ".ltrans*",
	"*/cc" ALNUM6 ".lto.o", "*/cc" ALNUM6 ".debug.temp.o", "*/*-" HEX6 ".[osi]",
	"*/*-" HEX6 ".bc",	"*/rustc" ALNUM6 "/*",	       "*/go-build[0-9]*/*",
	"*/go-link-[0-9]*/*",
};

static const char *const support_patterns[] = { "*.a", "*.so", "*.so.*", "crt*.o", "?crt1.o" };

static bool include_bytes(const char *words, const char *word, size_t length)
{
	while (words && *words) {
		size_t word_length = strchrnul(words, ' ') - words;

		if (word_length == length && !memcmp(words, word, length))
			return true;
		words += word_length + (words[word_length] == ' ');
	}
	return false;
}

bool words_include(const char *words, const char *word)
{
	return include_bytes(words, word, strlen(word));
}

static bool rule_names(const struct tool_rule *rule, const char *name, size_t length)
{
	const char *dash = rule->prefixed ? memrchr(name, '-', length) : NULL;

	return include_bytes(rule->names, name, length) ||
	       (dash && include_bytes(rule->names, dash + 1, name + length - dash - 1));
}

static const struct tool_rule *find_rule(const char *name, size_t length, const char *program)
{
	for (const struct tool_rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++)
		if ((!rule->directory || strstr(program, rule->directory)) &&
		    rule_names(rule, name, length))
			return rule;
	return NULL;
}

const struct tool_rule *tool_rule_find(const char *tool, const char *program)
{
	size_t length = strlen(tool);
	/* The whole name comes first, since cc1 is not a version of cc. */
	const struct tool_rule *rule = find_rule(tool, length, program);

	while (length && strchr("0123456789.-", tool[length - 1]))
		length--;
	return rule || !tool[length] ? rule : find_rule(tool, length, program);
}

static bool matches_any(const char *const *patterns, size_t count, const char *string)
{
	for (size_t i = 0; i < count; i++)
		if (!fnmatch(patterns[i], string, 0))
			return true;
	return false;
}

bool toolchain_is_temporary(const char *path)
{
	if (ends_with(path, ".rcgu.o")) /* rustc keeps these beside its output */
		return true;
	return *path == '/' &&
	       matches_any(temporary_patterns, ARRAY_SIZE(temporary_patterns), path);
}

bool toolchain_is_support_file(const char *path)
{
	return matches_any(support_patterns, ARRAY_SIZE(support_patterns), path_base(path));
}
