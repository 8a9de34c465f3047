package mdrp_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"tiffin/dispatch/planner"
	"tiffin/internal/mdrp"
)

const orders = "order\tx\ty\tplacement_time\trestaurant\tready_time\no1\t1500.5\t-20\t5\tr1\t23\n"

// read reads a small instance in which one file has other text, or is missing if that is empty.
func read(t *testing.T, name, text string) (*mdrp.Instance, error) {
	t.Helper()
	dir, files := t.TempDir(), map[string]string{
		"orders.txt":              orders,
		"restaurants.txt":         "restaurant\tx\ty\nr1\t0\t0\n",
		"couriers.txt":            "courier\tx\ty\ton_time\toff_time\nc1\t1920\t0\t0\t60\n",
		"instance_parameters.txt": "meters_per_minute\tpickup service minutes\tdropoff service minutes\tpay per order\n320\t4\t2\t10\n",
	}
	files[name] = text
	for name, text := range files {
		if text == "" {
			continue
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return mdrp.Read(dir)
}

func TestFilesAsPeopleSaveThemReadTheSame(t *testing.T) {
	want := &mdrp.Instance{
		Orders:   []mdrp.Order{{Name: "o1", At: planner.Point{X: 1500.5, Y: -20}, Restaurant: mdrp.Place{Name: "r1"}, Placed: 5, Ready: 23}},
		Couriers: []mdrp.Courier{{Name: "c1", At: planner.Point{X: 1920}, Off: 60}},
		Speed:    320, PickupService: 4, DropoffService: 2,
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(orders)
	for name, text := range map[string]string{
		"clean":         orders,
		"Windows":       "\ufeff" + strings.ReplaceAll(orders, "\n", "\r\n"),
		"UTF-16":        wide,
		"spaces":        strings.ReplaceAll(orders, "\t", "   "),
		"quoted":        `"Order","X","Y","Placement Time","Restaurant","Ready Time"` + "\n" + `"o1", "1500.5",-20,5.0,"r1",23`,
		"semicolons":    "Friday's orders;;;;;\n;;;;;\nORDER;X;Y;PLACEMENT_TIME;RESTAURANT;READY_TIME\n\no1;1500,5;-20;5;r1;23;\n;;;;;\n",
		"other columns": ",ready_time,note,order,restaurant,y,x,placement_time\n0,23,\"hot, please\",o1,r1,-20,1500.5,5\n",
	} {
		if got, err := read(t, "orders.txt", text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestABadFileIsRefusedWithItsCause(t *testing.T) {
	const parameters = "meters_per_minute,pickup service minutes,dropoff service minutes\n"
	for _, c := range []struct{ name, text, want string }{
		{"couriers.txt", "", "has no couriers.txt"},
		{"orders.txt", "o1\t1\t1\t5\tr1\t23\n", "orders.txt has no header line"},
		{"orders.txt", orders + "o2\t1\t1\t5\tr1\n", "orders.txt, line 3: ready_time is missing"},
		{"orders.txt", orders + "o2\t1\t1\t5\tr1\t9\t9\n", "it has 7 values for 6 headings"},
		{"orders.txt", orders + "o2\t1\t1\t5\tr9\t9\n", `restaurant "r9" is not among the restaurants`},
		{"orders.txt", orders + "o1\t1\t1\t5\tr1\t9\n", `order "o1" has the name of an earlier order`},
		{"orders.txt", orders + "o 2\t1\t1\t5\tr1\t9\n", "needs another name"},
		{"orders.txt", orders + "o2\tNaN\t1\t5\tr1\t9\n", `x is "NaN", which is not a number`},
		{"orders.txt", orders + "o2\t1,500\t1\t5\tr1\t9\n", "the comma could mark thousands or decimals"},
		{"orders.txt", orders + "o2\t1\t1\t5.5\tr1\t9\n", "must be a whole number of minutes"},
		{"orders.txt", orders + "o2\t1\t1\t1790000000\tr1\t9\n", "must be from 0 to 44640"},
		{"restaurants.txt", "restaurant x y\nr1 8.317 950\n", "such as 8.317, whose point could mark thousands"},
		{"restaurants.txt", "restaurant x y\nr1 0 east\n", "restaurants.txt, line 2: y is"},
		{"couriers.txt", "courier x y on_time off_time\nc1 0 0 60 30\n", "off_time 30 is before on_time 60"},
		{"instance_parameters.txt", parameters, "has no line below its header"},
		{"instance_parameters.txt", parameters + "0,4,4\n", "meters_per_minute is 0"},
	} {
		if _, err := read(t, c.name, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gives %v, not %q", c.text, err, c.want)
		}
	}
}

func FuzzWhateverIsReadCanBePlayed(f *testing.F) {
	f.Add(uint8(0), orders)
	f.Add(uint8(0), "order;x;y;placement_time;restaurant;ready_time\n\"o1\";1e7;0,5;9;r1;0\no2;0;0;0;r1;44640")
	f.Add(uint8(1), "restaurant,x,y\nr1,-1e7,5")
	f.Add(uint8(2), "courier x y on_time off_time\nc1 0 0 9 9\nc2 1 1 0 44640")
	f.Add(uint8(3), "meters_per_minute|pickup service minutes|dropoff service minutes\n10|600|0.5")
	files := []string{"orders.txt", "restaurants.txt", "couriers.txt", "instance_parameters.txt"}
	f.Fuzz(func(t *testing.T, file uint8, text string) {
		if in, err := read(t, files[int(file)%len(files)], text); err == nil {
			play(t, in)
		}
	})
}
