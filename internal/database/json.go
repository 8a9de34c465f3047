package database

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
)

// JSON reads and writes a TEXT column as the JSON of what Of points to.
type JSON struct{ Of any }

// Value encodes the column.
func (j JSON) Value() (driver.Value, error) {
	text, err := json.Marshal(j.Of)
	return string(text), err
}

// Scan decodes the column.
func (j JSON) Scan(column any) error {
	text, ok := column.(string)
	if !ok {
		return fmt.Errorf("a JSON column holds a %T", column)
	}
	return json.Unmarshal([]byte(text), j.Of)
}
