# The check against ClickHouse, which only this target installs or starts.

# Installing Debian's server package would start a service, so it is only unpacked. The client's
# package brings the libraries.
CLICKHOUSE_SERVER = $(BUILD)/clickhouse/usr/sbin/clickhouse-server

$(CLICKHOUSE_SERVER):
	@mkdir -p $(BUILD)/clickhouse
	cd $(BUILD)/clickhouse && rm -f ./*.deb && apt-get -qq download clickhouse-server && \
		dpkg-deb --fsys-tarfile clickhouse-server_*.deb | tar -x ./usr/sbin

# A current ClickHouse, as a library.
CHDB = $(BUILD)/chdb/node_modules/chdb

$(CHDB):
	@command -v npm >/dev/null || scripts/packages install node
	npm install --prefix $(BUILD)/chdb --ignore-scripts --no-audit --no-fund --loglevel=error chdb@3.4.0

check-warehouse: ## load real recordings into an old and a current ClickHouse, and compare answers
	@scripts/packages install build warehouse
	$(MAKE) -s all $(CLICKHOUSE_SERVER) $(CHDB)
	tests/warehouse/check $(BUILD) $(CLICKHOUSE_SERVER) $(CHDB)

.PHONY: check-warehouse
