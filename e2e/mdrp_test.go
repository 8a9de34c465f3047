package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestMDRPSendsACourierJustInTimeAndNamesABadLine(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write := func(name, text string) {
		must(t, os.WriteFile(filepath.Join(dir, name+".txt"), []byte(strings.ReplaceAll(text, "|", "\t")), 0o600))
	}
	run := func() (string, error) {
		output, err := exec.Command(binary, "mdrp", dir, "--out", filepath.Join(dir, "new", "out")).CombinedOutput()
		return string(output), err
	}
	// The courier is 6 minutes away, and the food needs 18. The second order comes after the shift.
	write("instance_parameters", "meters_per_minute|pickup service minutes|dropoff service minutes\n320|4|4\n")
	write("restaurants", "restaurant|x|y\nr1|0|0\n")
	write("couriers", "courier|x|y|on_time|off_time\nc1|1920|0|0|60\n")
	write("orders", "order|x|y|placement_time|restaurant|ready_time\no1|0|1600|30|r1|48\no2|0|900|70|r1|80\n")
	output, err := run()
	if err != nil || !strings.Contains(output, "1 of the orders, starting with o2") ||
		!strings.HasSuffix(output, `{"orders":2,"undelivered":1,"click_to_door":27,"ready_to_pickup":0,"orders_per_bundle":1}`+"\n") {
		t.Fatalf("it printed %q (%v)", output, err)
	}
	for name, want := range map[string]string{
		"assignments": "assignment_time pickup_time courier orders\n40 48 c1 o1\n",
		"orders":      "order placement_time ready_time pickup_time dropoff_time courier\no1 30 48 48 57 c1\n",
		"couriers":    "courier departure_time origin destination\nc1 40 0 r1\nc1 50 r1 o1\n",
	} {
		if got, err := os.ReadFile(filepath.Join(dir, "new", "out", "solution_info_"+name+".txt")); string(got) != want {
			t.Errorf("the %s are %q (%v)", name, got, err)
		}
	}

	write("couriers", "courier|x|y|on_time|off_time\nc1|1920|0|noon|60\n")
	if output, err := run(); err == nil || !strings.Contains(output, `couriers.txt, line 2: on_time is "noon"`) {
		t.Fatalf("it printed %q (%v)", output, err)
	}
}
