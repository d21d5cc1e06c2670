# Prints the commands of stackpulse and sqlite3 that a page shows, each ended by a NUL: those of an
# `sh` block as they are, and those of a transcript with their prompt, `$ `.
function is_open(text, bare) {
	bare = text
	gsub(/'[^']*'|"[^"]*"|[ \t]#[^\n]*/, "", bare)
	return bare ~ /['"]|[|\\]$/
}

/^```/ {
	block = block ? "" : $0
	next
}

block && command {
	command = command "\n" $0
}

!command && (block == "```sh" && !/^\$/ || block && /^\$ /) &&
	/^(\$ )?([^#]*(&& |timeout [^ ]* ))?(stackpulse-[a-z]*|sqlite3)( |$)/ {
	command = $0
}

command && !is_open(command) {
	printf "%s%c", command, 0
	command = ""
}
