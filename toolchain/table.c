/* All that is known about each family of tools. A new tool is a new row, or a new name in one. */
#include "toolchain/table.h"

#define C_SOURCES                                                                                 \
	".c .cc .cpp .cxx .c++ .cp .C .CC .CPP .i .ii .m .mm .M .mi .mii .cppm .ccm .cxxm .c++m " \
	".ixx .mpp .cu .hip .cl .s .S .sx .asm .h .hh .hp .hpp .hxx .h++ .H .HPP .tcc .f .for "   \
	".ftn .fpp .f77 .f90 .f95 .f03 .f08 .F .FOR .FTN .FPP .F77 .F90 .F95 .F03 .F08 .adb "     \
	".ads .go .ll .bc"

#define DEPENDENCY_OUTPUTS "-MF -MT -MQ"

#define CPP_VALUED                                                                         \
	"-I -D -U -A -include -imacros -isystem -iquote -idirafter -iprefix -iwithprefix " \
	"-iwithprefixbefore -isysroot -imultilib -imultiarch -MF -MT -MQ -x --param "      \
	"-aux-info -dumpbase -dumpbase-ext -dumpdir -J -module -fintrinsic-modules-path "

#define GCC_VALUED                                                                              \
	"-L -l -T -Tbss -Tdata -Ttext -u -z -e -B -F -specs -wrapper -Xlinker -Xassembler "     \
	"-Xpreprocessor --assert --define-macro --dump --dumpbase --dumpbase-ext --dumpdir "    \
	"--entry --for-assembler --for-linker --force-link --imacros --include "                \
	"--include-directory --include-directory-after --include-prefix --include-with-prefix " \
	"--include-with-prefix-after --include-with-prefix-before --language "                  \
	"--library-directory --machine --prefix --print-file-name --print-prog-name --specs "   \
	"--std --sysroot --undefine-macro "

#define CLANG_VALUED                                                                             \
	"-Xclang -Xflang -Xanalyzer -Xarch_device -Xarch_host -Xcuda-fatbinary -Xcuda-ptxas "    \
	"-Xoffload-linker -Xopenmp-target -mllvm -mmlir -target -arch -framework -iframework "   \
	"-iframeworkwithsysroot -iwithsysroot -isystem-after -cxx-isystem -stdlib++-isystem "    \
	"-ivfsoverlay -include-pch -MJ -dependency-dot -serialize-diagnostics "                  \
	"--serialize-diagnostics --config --stdlib --rtlib --system-header-prefix "              \
	"--no-system-header-prefix -gcc-toolchain -ccc-gcc-name -ccc-install-dir "               \
	"-working-directory -resource-dir -index-store-path -module-dir -module-dependency-dir " \
	"-fmodules-user-build-path -fdebug-compilation-dir -ftrapv-handler -mthread-model "      \
	"-meabi -rpath -install_name "

/* Of clang -cc1 and -cc1as. */
#define CLANG_FRONT_END_VALUED                                                                 \
	"-triple -aux-triple -main-file-name -dependency-file -mrelocation-model -pic-level "  \
	"-target-cpu -tune-cpu -target-feature -target-abi -target-linker-version "            \
	"-internal-isystem -internal-externc-isystem -c-isystem -ferror-limit -filetype "      \
	"-stack-protector -stack-protector-buffer-size -mfloat-abi -load -plugin -add-plugin " \
	"-header-include-file -coverage-notes-file -coverage-data-file -split-dwarf-file "     \
	"-split-dwarf-output -dwarf-debug-producer -dwarf-debug-flags "

#define NVCC_VALUED "-Xcompiler -Xptxas -Xcudafe -ccbin -gencode -code -odir --compiler-options"

#define GO_VARIABLES "TOOLEXEC_IMPORTPATH "
#define C_VARIABLES                                                                        \
	"CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH OBJC_INCLUDE_PATH OBJCPLUS_INCLUDE_PATH " \
	"LIBRARY_PATH COMPILER_PATH " GO_VARIABLES
#define CARGO_VARIABLES "CARGO_PKG_NAME CARGO_PKG_VERSION OUT_DIR"
#define LAUNCHER .kind = TOOL_LAUNCHER, .variables = C_VARIABLES CARGO_VARIABLES

/* A name does not tell which of these drivers it is, so each row takes the options of all. */
#define C_DRIVER                                                                                \
	.kind = TOOL_COMPILER,                                                                  \
	.valued = CPP_VALUED GCC_VALUED CLANG_VALUED CLANG_FRONT_END_VALUED NVCC_VALUED,        \
	.sources = C_SOURCES, .output_options = "-o --output",                                  \
	.side_output_options = DEPENDENCY_OUTPUTS, .default_output = "a.out", .prefixed = true, \
	.gcc_options = true, .directory_options = "-working-directory", .variables = C_VARIABLES

#define GO_VALUED "-p -I -D -trimpath -importcfg -buildid -goversion -asmhdr -symabis -embedcfg "

#define MAKE_FLAGS "BdeiknrRsSw"

const struct tool tool_table[] = {
	/* Compilers, assemblers, linkers and archivers */
	{
		.names =
			"gcc g++ cc c++ c89 c99 xgcc xg++ gfortran f77 f95 gccgo flang flang-new "
			"icc icpc icx icpx ifort ifx nvcc nvc nvc++ nvfortran hipcc armclang tcc emcc "
			"em++ mpicc mpicxx mpic++ mpif90 mpifort CC ftn",
		C_DRIVER,
	},
	{ .names = "clang clang++", C_DRIVER, .has_phases = true },
	{ .names = "cpp", C_DRIVER, .preprocessor = true },
	{
		.names = "cc1 cc1plus cc1obj cc1objplus f951 gnat1 go1 d21 lto1 lto-wrapper",
		.kind = TOOL_COMPILER,
		.valued = CPP_VALUED "-MD -MMD -auxbase -auxbase-strip -gnatO",
		.sources = C_SOURCES,
		.output_options = "-o",
		.side_output_options = DEPENDENCY_OUTPUTS,
		.helper = true,
		.has_phases = true,
	},
	{
		.names = "as",
		.kind = TOOL_ASSEMBLER,
		.valued = "-I --defsym --MD --debug-prefix-map",
		.output_options = "-o",
		.reads_stdin = true,
		.default_output = "a.out",
		.prefixed = true,
		.helper = true,
	},
	{
		.names = "nasm yasm",
		.kind = TOOL_ASSEMBLER,
		.valued = "-f -F -I -i -D -d -U -P -p -l -MF -MT -MQ -MD",
		.side_output_options = DEPENDENCY_OUTPUTS,
		.output_options = "-o",
	},
	{
		.names = "ld ld.bfd ld.gold gold ld.lld lld rust-lld ld.mold mold collect2",
		.kind = TOOL_LINKER,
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
		.kind = TOOL_ARCHIVER,
		.valued = "--plugin --target --output",
		.prefixed = true,
	},
	{
		.names = "ranlib",
		.kind = TOOL_ARCHIVER,
		.writes = WRITES_ALL_OPERANDS,
		.valued = "--plugin",
		.sources = ".a .lib",
		.prefixed = true,
	},
	{
		.names = "rustc clippy-driver",
		.kind = TOOL_COMPILER,
		.valued =
			"--crate-name --crate-type --edition --emit --out-dir --cfg --check-cfg "
			"--extern --target --print --cap-lints --sysroot --remap-path-prefix "
			"--error-format --json --color --explain --codegen -C -Z -L -l -A -W -D -F",
		.sources = ".rs",
		.output_options = "-o",
		.side_output_options = "--out-dir",
		.variables = CARGO_VARIABLES,
		.rustc_options = true,
		.has_phases = true,
		.response_lines = true,
	},
	{
		.names = "go",
		.kind = TOOL_SCHEDULER,
		.scheduler = { 'p', NULL, "", .naming = NAMED_BY_GO },
		.valued = "-C -p -tags -ldflags -gcflags -asmflags -mod -run",
		.sources = ".go",
		.output_options = "-o",
		.whole_package = true,
	},
	{
		.names = "compile asm cgo link",
		.kind = TOOL_COMPILER,
		.directory = "/pkg/tool/",
		.valued = GO_VALUED "-objdir -importpath -dynimport -dynout -X -extld -extldflags",
		.sources = ".go .s .a",
		.output_options = "-o",
		.helper = true,
		.whole_package = true,
		.response_lines = true,
		.variables = GO_VARIABLES,
	},
	{ .names = "vet cover pack buildid", .directory = "/pkg/tool/", .variables = GO_VARIABLES },
	{ .names = "rustdoc", .variables = CARGO_VARIABLES },
	{
		.names = "javac",
		.kind = TOOL_COMPILER,
		.valued = "-cp -classpath --class-path -sourcepath --source-path -p --module-path "
			  "-processor -processorpath -s -h -source -target --release -encoding",
		.sources = ".java",
		.output_options = "-d",
		.whole_package = true,
	},

	/* Compiler caches and distributors */
	{ .names = "ccache", LAUNCHER, .caches = true },
	{ .names = "distcc buildcache cachepot gomacc", LAUNCHER },
	{ .names = "sccache", LAUNCHER, .server = "sccache", .caches = true },
	{ .names = "icecc", LAUNCHER, .server = "iceccd" },

	/* Interpreters */
	{
		.names = "sh bash dash ash ksh mksh zsh",
		.kind = TOOL_SHELL,
		.valued = "-o +o -O +O --rcfile --init-file",
		.inline_options = "-c -s",
		.clusters = true,
	},
	{
		.names = "python pypy",
		.kind = TOOL_INTERPRETER,
		.valued = "-W -X --check-hash-based-pycs",
		.inline_options = "-c -m",
		.clusters = true,
	},
	{
		.names = "perl",
		.kind = TOOL_INTERPRETER,
		.valued = "-I -M -m",
		.inline_options = "-e -E",
		.clusters = true,
	},
	{
		.names = "ruby",
		.kind = TOOL_INTERPRETER,
		.valued = "-I -r -E",
		.inline_options = "-e",
		.clusters = true,
	},
	{
		.names = "node nodejs",
		.kind = TOOL_INTERPRETER,
		.valued = "-r --require --import --loader -C --conditions",
		.inline_options = "-e --eval -p --print",
	},
	{
		.names = "lua luajit tclsh php",
		.kind = TOOL_INTERPRETER,
		.valued = "-l -d -c -encoding",
		.script_options = "-f",
		.inline_options = "-e -r",
	},
	{
		.names = "awk gawk mawk nawk",
		.kind = TOOL_INTERPRETER,
		.valued = "-v -F",
		.script_options = "-f --file",
		.sources = ".awk",
	},
	{
		.names = "java",
		.kind = TOOL_INTERPRETER,
		.valued = "-cp -classpath --class-path -p --module-path --add-modules --add-opens "
			  "--add-exports --source",
		.script_options = "-jar",
		.sources = ".java",
	},

	/* Schedulers */
	{
		.names = "make gmake",
		.kind = TOOL_SCHEDULER,
		.scheduler = { 'j', "--jobs", MAKE_FLAGS, "-k --keep-going", .serial = true,
			       .jobserver = true, .recipes = true, .naming = NAMED_BY_RULE },
		.script_options = "-f",
	},
	{
		.names = "bmake",
		.kind = TOOL_SCHEDULER,
		.scheduler = { 'j', NULL, MAKE_FLAGS, "-k", .serial = true, .jobserver = true,
			       .recipes = true, .naming = NAMED_BY_RULE },
		.script_options = "-f",
	},
	{
		.names = "ninja ninja-build samu",
		.kind = TOOL_SCHEDULER,
		.scheduler = { 'j', NULL, "v", .counts_failures = true, .spare_jobs = 2,
			       .naming = NAMED_BY_MANIFEST },
		.script_options = "-f",
	},
	{
		.names = "cargo",
		.kind = TOOL_SCHEDULER,
		.scheduler = { 'j', "--jobs", "qrv", "--keep-going --no-fail-fast",
			       .naming = NAMED_BY_CARGO },
	},
	{
		.names = "scons",
		.kind = TOOL_SCHEDULER,
		.scheduler = { 'j', "--jobs", "ksQ", "-k --keep-going", .serial = true },
	},
	{
		.names = "ctest",
		.kind = TOOL_SCHEDULER,
		.scheduler = { 'j', "--parallel", "", .serial = true, .keeps_going = true },
	},
	{
		.names = "xargs",
		.kind = TOOL_SCHEDULER,
		.scheduler = { 'P', "--max-procs", "0rt", .serial = true, .keeps_going = true },
	},
	{
		.names = "parallel",
		.kind = TOOL_SCHEDULER,
		.scheduler = { 'j', "--jobs", "0k", .keeps_going = true },
	},

	/* Clients that hand their work to a server */
	{ .names = "gradle gradlew", .server = "GradleDaemon" },
	{ .names = "bazel bazelisk", .server = "A-server.jar" },
	{ .names = "mvnd", .server = "org.mvndaemon.mvnd" },
	{ .names = "buck2", .server = "buck2d" },
	{ .names = "docker", .server = "dockerd" },
	{ .names = "buildctl", .server = "buildkitd" },
	{ .names = "nix-build", .server = "nix-daemon" },

	/* Utilities */
	{
		.names = "env nice ionice chrt taskset time timeout nohup setsid stdbuf flock",
		.kind = TOOL_PREFIX,
	},
	{ .names = "false test [ grep egrep fgrep cmp diff which expr", .kind = TOOL_PREDICATE },
	{ .names = "pkg-config pkgconf", .kind = TOOL_PREDICATE },
	{ .names = BUILD_SCRIPT, .kind = TOOL_BUILD_SCRIPT, .variables = CARGO_VARIABLES },
	{ .names = "touch", .kind = TOOL_STAMP, .writes = WRITES_ALL_OPERANDS },
	{ .names = "tee truncate", .writes = WRITES_ALL_OPERANDS },
	{ .names = "strip", .writes = WRITES_ALL_OPERANDS, .prefixed = true },
	{ .names = "cp mv ln install", .writes = WRITES_LAST_OPERAND },
	{ .names = "objcopy", .writes = WRITES_LAST_OPERAND, .prefixed = true },

	/* Loaders. The dynamic loader has many names, such as ld-linux-x86-64.so.2. */
	{
		.names = DYNAMIC_LOADER,
		.kind = TOOL_LOADER,
		.valued = "--library-path --preload --audit --argv0 --inhibit-rpath "
			  "--glibc-hwcaps-prepend --glibc-hwcaps-mask",
	},
	{ .names = "busybox toybox", .kind = TOOL_LOADER },
	{},
};
