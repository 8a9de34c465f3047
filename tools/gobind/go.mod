// This module pins gobind, so that apps which use the SDK do not depend on it.
module tiffin/tools/gobind

go 1.27.0

require tiffin/mobile-sdk-go v0.0.0

require (
	github.com/coder/websocket v1.8.17 // indirect
	github.com/eclipse/paho.golang v0.24.0 // indirect
	github.com/gofrs/flock v0.13.2 // indirect
	golang.org/x/mobile v0.0.0-20261202152028-1141fba19917 // indirect
	golang.org/x/mod v0.44.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/tools v0.54.0 // indirect
	google.golang.org/protobuf v1.36.12 // indirect
)

replace tiffin/mobile-sdk-go => ../../mobile-sdk-go

tool (
	golang.org/x/mobile/cmd/gobind
	golang.org/x/mobile/cmd/gomobile
)
