package wire

import (
	"fmt"

	"github.com/paulmach/orb/maptile"
)

// MaxCellZoom is the zoom of the smallest cells of the live map, which are at most 611 m across.
const MaxCellZoom = 16

// ParseCell reads the name of a cell of the live map: a Web Mercator tile, as "zoom/x/y". Each has one spelling.
func ParseCell(name string) (cell maptile.Tile, ok bool) {
	const format = "%d/%d/%d"
	_, err := fmt.Sscanf(name, format, &cell.Z, &cell.X, &cell.Y)
	return cell, err == nil && cell.Z <= MaxCellZoom && cell.Valid() && name == fmt.Sprintf(format, cell.Z, cell.X, cell.Y)
}
