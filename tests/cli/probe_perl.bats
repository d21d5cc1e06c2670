#!/usr/bin/env bats
# What the probe reads from a real Perl: the system's, or the one at $PROBED_PERL.
load common
load code

PERL=${PROBED_PERL:-/usr/bin/perl}
# shellcheck disable=SC2016 # This is Perl.
SPIN='my $end = (times)[0] + 0.2 * $ENV{SLOWDOWN}; '\
'while ((times)[0] < $end) { my $sum; $sum += $_ for 1 .. 9999 }'

@test "the release's row is what its own headers give" {
	[ "$("$PERL" -V::usethreads:)" = "'define' " ] || skip "the rows are from Perls with threads"
	# shellcheck disable=SC2016
	"$TESTS/../scripts/perl-layout" "$("$PERL" -MConfig -e 'print $Config{archlibexp}')/CORE" >row
	contains "$(<row)" ".minor = "
	contains "$(<"$TESTS/../tracer/probe/perl/layouts.inc")" "$(<row)"
}

@test "a stack goes through packages, closures, eval, sort and require" {
	cat >Mill.pm <<-EOF
		package Shop::Mill;
		sub grind {
		    $SPIN
		}
		my \$closure = sub {
		    grind();
		};
		my @sorted = sort { \$closure->(); 0 } 1, 2;
		1;
	EOF
	cat >a.pl <<-'EOF'
		sub load {
		    my $unused;
		    eval { require "./Mill.pm" } or die $@;
		}
		for my $once (1) {
		    eval 'load(); 1' or die $@;
		}
	EOF
	USER_KIND=confined record -- "$PERL" a.pl
	equal "$(dearest_stack)" "(top level) $PWD/a.pl:6
(top level) (eval):1
load $PWD/a.pl:3
(top level) $PWD/Mill.pm:8
Shop::Mill::__ANON__ $PWD/Mill.pm:6
Shop::Mill::grind $PWD/Mill.pm:3"
	equal "$(field_of script load line)" 2
}

@test "a Perl that is slow to start is read all the same" {
	cc -shared -fPIC -I"$TESTS/workloads" -x c -o slow.so - <<-'EOF'
		#include "burn.h"
		__attribute__((constructor)) static void start(void) { burn_ms(300); }
	EOF
	record -- env LD_PRELOAD="$PWD/slow.so" "$PERL" -e "sub grind { $SPIN } grind()"
	has_name script grind
}

@test "a sub that is over in a moment never gets another's line" {
	printf '%s\n' 'sub tiny {' '    return 1;' '}' '1;' >tiny.pl
	cat >a.pl <<-'EOF'
		require "./tiny.pl";
		sub outer {
		    tiny() for 1 .. 9999;
		}
		outer() while (times)[0] < 0.4 * $ENV{SLOWDOWN};
	EOF
	record -- "$PERL" a.pl
	has_name script tiny outer
	equal "$(query "SELECT DISTINCT function || ' ' || file || ':' || line FROM frames
		WHERE function IN ('tiny', 'outer') AND line ORDER BY 1")" "outer $PWD/a.pl:3
tiny $PWD/tiny.pl:2"
}

@test "a process has the line of the script that started it" {
	cat >a.pl <<-'EOF'
		use IPC::Open2;
		chdir "/";
		system "true", "first";
		if (!@ARGV) {
		    `true second`;
		}
		sub later {
		    waitpid open2(my $out, my $in, "true", "third"), 0;
		}
		later();
	EOF
	USER_KIND=confined CAPTURE=ptrace record -- "$PERL" a.pl
	equal "$(origin_of first) $(origin_of second) $(origin_of third)" \
		"$PWD/a.pl:3 $PWD/a.pl:5 $PWD/a.pl:8"
}

@test "an unknown release gives one note and no names" {
	refuses_release perl5.98.0 'char PL_version = 98; long PL_curcop;'
	contains "$(<note)" "not Perl 5.26 to"
}
