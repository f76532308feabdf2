glovebox_part(config USES net protocol LIBRARIES abseil PkgConfig::oath PkgConfig::toml OpenSSL::Crypto)
glovebox_embed(glovebox_config kBuiltInPrices config/prices.toml)

glovebox_part(telemetry USES base LIBRARIES prometheus_core)

glovebox_part(store USES config)

glovebox_part(sql FOLDERS store/sql USES store)
include(store/migrations.cmake)

glovebox_part(sqlite FOLDERS store/sqlite USES sql LIBRARIES SQLiteCpp)
glovebox_embed_migrations(sqlite kSqliteMigrations)

glovebox_part(postgres FOLDERS store/postgres USES sql LIBRARIES PkgConfig::pq)
glovebox_embed_migrations(postgres kPostgresMigrations)

glovebox_part(s3 FOLDERS store/s3 USES store LIBRARIES PkgConfig::pugixml)

glovebox_part(cluster USES store telemetry dns tls)

glovebox_part(files USES store)

glovebox_part(access USES store telemetry LIBRARIES OpenSSL::Crypto)

glovebox_part(egress USES config dns)
glovebox_embed(glovebox_egress kDemoPage egress/demo.html)
glovebox_embed(glovebox_egress kDemoShop egress/demo_shop.html)

glovebox_part(models USES access LIBRARIES Boost::json)

glovebox_part(sandbox FOLDERS sandbox sandbox/kubernetes USES egress files models tls LIBRARIES PkgConfig::seccomp)
glovebox_embed(glovebox_sandbox kSeccompProfile "${PROJECT_SOURCE_DIR}/container/seccomp.json")

glovebox_part(recordings USES models)

glovebox_part(session USES store sandbox cluster recordings webhooks)

glovebox_part(requests USES session)

glovebox_part(webhooks USES access egress)

glovebox_part(tasks USES requests LIBRARIES abseil PkgConfig::re2 "${LIBCSV}")

glovebox_part(console USES net)
glovebox_embed_console(glovebox_console kConsoleFiles)

glovebox_part(api USES console tasks webhooks)
glovebox_embed(glovebox_api kOpenApi api/openapi.json)

glovebox_part(gateway FOLDERS . USES api sqlite postgres s3 curl tls)

glovebox_optimise_lightly(config s3 cluster files recordings requests webhooks tasks console api)
