# What the tests of stackpulse-analyze why share.

# newer FILE...: touches the files, and makes sure that they are newer than all that was written.
newer() {
	touch .before
	until touch "$@" && [ "$1" -nt .before ]; do :; done
	sleep 0.02
}

# causes [OPTION...]: prints "CAUSE NAME STEPS" for each root, sorted, with commas between.
causes() {
	stackpulse-analyze why --format json "$@" |
		jq -r 'map("\(.cause) \(.path // "-" | sub(".*/"; "")) \(.steps)") | sort | join(", ")'
}

details() {
	stackpulse-analyze why --format json "$@" | jq -r '.[].detail'
}

build() {
	record -- "$@" >/dev/null 2>&1
}
