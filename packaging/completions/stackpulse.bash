# shellcheck shell=bash
# Completion for the stackpulse programs. Options and commands come from their --help, and the
# names of tools from run.db.

# Prints "OPTION" or "OPTION VALUE" for each option in the --help of the command given.
_stackpulse_options() {
	"$@" --help 2>/dev/null | sed -nE '
		s/^  (-[^-]), (--[a-z-]+)(=([A-Z]+))?.*/\1 \4\n\2 \4/p
		s/^  (-[^-]) ([A-Z]*) .*/\1 \2/p
		s/^ {6}(--[a-z-]+)(=([A-Z]+))?.*/\1 \3/p'
}

# _stackpulse_values COMMAND OPTION: prints what the option can take, if that is a set.
_stackpulse_values() {
	case $1:$2 in
	*:--capture) echo auto bpf ptrace proc ;;
	*:--sampler) echo auto perf ptrace none ;;
	run:-e | run:--event | run:--counters | *:--counter)
		echo cpu-clock cycles instructions page-faults branches branch-misses cache-references \
			cache-misses context-switches cpu-migrations
		;;
	tree:--format | stuck:--format) echo text json ;;
	export:--format) echo folded svg pprof perfetto otlp perf-script compile-commands csv jsonl ;;
	*:--format) echo table markdown csv json ;;
	profile:--by) echo function module line thread ;;
	phases:--by) echo tool source ;;
	code:--by) echo header template function pass macro script line ;;
	targets:--by) echo target origin directory ;;
	sources:--by) echo file directory ;;
	diff:--by) echo tool target source phase function code ;;
	*:--metric) echo cpu wall ;;
	*:--sort) echo self total ;;
	run:--pid) cd /proc && echo [0-9]* ;;
	*:--tool) _stackpulse_names "SELECT tool FROM tools" ;;
	*:--target) _stackpulse_names "SELECT DISTINCT target FROM processes" ;;
	*:--view) _stackpulse_names "SELECT name FROM sqlite_master WHERE type = 'view'" ;;
	esac
}

# Keeps only plain names, since compgen expands its words and these come from a file.
_stackpulse_names() {
	stackpulse-analyze sql --format csv "$1" 2>/dev/null | tr -d '\r' |
		sed -nE '1d; /^[[:alnum:]_.+-]+$/p'
}

_stackpulse_offer() {
	[[ $1 != -[fd] ]] || compopt -o filenames 2>/dev/null
	mapfile -t COMPREPLY < <(compgen "$@" -- "$word")
}

_stackpulse() {
	local word=${COMP_WORDS[COMP_CWORD]} command=("$1") name=${1##*-} i=1 option value
	local -A values=()

	if [ "$name" = analyze ] && ((COMP_CWORD > 1)); then
		name=${COMP_WORDS[i++]}
		command+=("$name")
	fi
	while read -r option value; do
		values[$option]=$value
	done < <(_stackpulse_options "${command[@]}")

	# Finds the option that waits for a value, or the start of stackpulse-run's command.
	for (( ; i < COMP_CWORD; i++)); do
		if [ "${COMP_WORDS[i]}" = = ]; then
			continue
		elif [ -n "$option" ]; then
			option=
		elif [[ ${COMP_WORDS[i]} = -* && ${COMP_WORDS[i]} != -- ]]; then
			[ -z "${values[${COMP_WORDS[i]}]-}" ] || option=${COMP_WORDS[i]}
		elif [ "$name" = run ]; then
			[ "${COMP_WORDS[i]}" != -- ] || ((i++))
			if declare -F _command_offset >/dev/null; then _command_offset "$i"; fi
			return
		fi
	done

	[ "$word" != = ] || word=
	if [ -n "$option" ]; then
		case ${values[$option]} in
		FILE | PATH) _stackpulse_offer -f ;;
		DIR) _stackpulse_offer -d ;;
		*) _stackpulse_offer -W "$(_stackpulse_values "$name" "$option")" ;;
		esac
	elif [[ $word = -* ]]; then
		set -- "${!values[@]}"
		_stackpulse_offer -W "${*//\?/\\?}"
	elif [ "$name" = analyze ]; then
		_stackpulse_offer -W "$("$1" --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z-]+) .*/\1/p')"
	elif [ "$name" = run ]; then
		_stackpulse_offer -c
	elif [ "$name" = stuck ]; then
		_stackpulse_offer -W "$(grep -shxE '[[:alnum:]_.+-]+' /proc/[0-9]*/comm)"
	else
		_stackpulse_offer -f
	fi
}

complete -F _stackpulse stackpulse-run stackpulse-tree stackpulse-analyze stackpulse-stuck
