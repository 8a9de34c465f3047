// Package extracttest writes .osm.pbf files, for tests and benchmarks.
package extracttest

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"math"
	"slices"

	"github.com/paulmach/osm"
	"google.golang.org/protobuf/encoding/protowire"

	"tiffin/internal/extract"
)

// Encode makes a file of the objects: nodes, then ways, then relations. Field numbers are those of osmformat.proto.
func Encode(objects extract.Objects) []byte {
	file := frame("OSMHeader", message{}.bytes(4, []byte("OsmSchema-V0.6")).bytes(4, []byte("DenseNodes")))
	for _, kind := range []osm.Type{osm.TypeNode, osm.TypeWay, osm.TypeRelation} {
		alike := slices.DeleteFunc(slices.Clone(objects), func(o osm.Object) bool { return extract.TypeOf(o) != kind })
		for chunk := range slices.Chunk(alike, 8000) {
			b := block{numbers: map[string]uint64{}}
			b.text("")
			group := b.group(chunk)
			file = append(file, frame("OSMData", message{}.bytes(1, b.texts).bytes(2, group))...)
		}
	}
	return file
}

func frame(kind string, content message) []byte {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write(content) // to memory
	w.Close()
	blob := message{}.number(2, int64(len(content))).bytes(3, packed.Bytes())
	header := message{}.bytes(1, []byte(kind)).number(3, int64(len(blob)))
	return slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(header))), header, blob)
}

type block struct {
	texts   message
	numbers map[string]uint64
}

func (b *block) text(s string) uint64 {
	if _, known := b.numbers[s]; !known {
		b.numbers[s], b.texts = uint64(len(b.numbers)), b.texts.bytes(1, []byte(s))
	}
	return b.numbers[s]
}

func (b *block) group(objects extract.Objects) (group message) {
	var ids, lats, lons []int64
	var tags []byte
	for _, o := range objects {
		switch o := o.(type) {
		case *osm.Node:
			ids, lats, lons = append(ids, int64(o.ID)), append(lats, int64(math.Round(o.Lat*1e7))), append(lons, int64(math.Round(o.Lon*1e7)))
			for _, tag := range o.Tags {
				tags = binary.AppendUvarint(binary.AppendUvarint(tags, b.text(tag.Key)), b.text(tag.Value))
			}
			tags = append(tags, 0)
		case *osm.Way:
			var refs []int64
			for _, n := range o.Nodes {
				refs = append(refs, int64(n.ID))
			}
			group = group.bytes(3, b.tagged(int64(o.ID), o.Tags).deltas(8, refs))
		case *osm.Relation:
			var refs []int64
			var roles, types []byte
			for _, m := range o.Members {
				refs, roles = append(refs, m.Ref), binary.AppendUvarint(roles, b.text(m.Role))
				types = append(types, map[osm.Type]byte{osm.TypeWay: 1, osm.TypeRelation: 2}[m.Type])
			}
			group = group.bytes(4, b.tagged(int64(o.ID), o.Tags).bytes(8, roles).deltas(9, refs).bytes(10, types))
		}
	}
	if ids != nil {
		return group.bytes(2, message{}.deltas(1, ids).deltas(8, lats).deltas(9, lons).bytes(10, tags))
	}
	return group
}

func (b *block) tagged(id int64, tags osm.Tags) message {
	var keys, values []byte
	for _, tag := range tags {
		keys, values = binary.AppendUvarint(keys, b.text(tag.Key)), binary.AppendUvarint(values, b.text(tag.Value))
	}
	return message{}.number(1, id).bytes(2, keys).bytes(3, values)
}

type message []byte

func (m message) bytes(field protowire.Number, b []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), b)
}

func (m message) number(field protowire.Number, n int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(n))
}

func (m message) deltas(field protowire.Number, numbers []int64) message {
	var packed []byte
	last := int64(0)
	for _, n := range numbers {
		packed, last = binary.AppendVarint(packed, n-last), n
	}
	return m.bytes(field, packed)
}
