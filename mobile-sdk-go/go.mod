module tiffin/mobile-sdk-go

go 1.27.0

require (
	github.com/coder/websocket v1.8.17
	github.com/eclipse/paho.golang v0.24.0
	github.com/gofrs/flock v0.13.2
	golang.org/x/sys v0.51.0
	google.golang.org/protobuf v1.36.12
)
