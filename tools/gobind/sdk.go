// Package gobind makes the SDK a dependency of this module, which is where gobind and gomobile look for it.
package gobind

import _ "tiffin/mobile-sdk-go" // to be bound
