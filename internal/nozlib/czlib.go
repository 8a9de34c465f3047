// Package czlib takes the place of the C binding that paulmach/osm imports wherever a C compiler is installed. That one
// needs pkg-config and zlib's headers, and Tiffin must build with Go alone.
package czlib

import "compress/zlib"

// NewReader is all that is used.
var NewReader = zlib.NewReader
