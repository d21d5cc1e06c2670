#!/usr/bin/env bats
# Every report and export on each released recording, byte for byte. `make golden` renews them.

load common

@test "every report on every fixture is as it was reviewed" {
	local fixture name job jobs=()
	for fixture in "$TESTS"/fixtures/format-*.db.zst; do
		name=$(basename "$fixture" .db.zst)
		mkdir -p expected
		cp -r "$TESTS/golden/$name" expected/
		zstd -dq --rm "expected/$name"/*.zst
		"$TESTS/golden/render" "$name" "got/$name" 3>&- &
		jobs+=($!)
	done
	for job in "${jobs[@]}"; do wait "$job"; done
	diff -ru expected got | cut -c1-200 | head -n 100 >differences
	equal "$(cat differences)" ""
}
