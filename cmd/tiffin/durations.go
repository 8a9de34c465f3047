package main

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"
)

const day = 24 * time.Hour

// durations lets every flag that takes a time take whole days too, which Go's own notation lacks.
var durations = kong.TypeMapper(reflect.TypeFor[time.Duration](), kong.MapperFunc(func(c *kong.DecodeContext, flag reflect.Value) error {
	var text string
	if err := c.Scan.PopValueInto("duration", &text); err != nil {
		return err
	}
	span, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16) // no more than a Duration holds
		span = time.Duration(days) * day
	}
	if err != nil {
		return fmt.Errorf("%q is not a duration such as 30s, 10m, 12h or 90d", text)
	}
	flag.SetInt(int64(span))
	return nil
}))
