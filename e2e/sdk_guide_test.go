package e2e

import (
	"bufio"
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tiffin/internal/need"
)

const sdkFolder = "../mobile-sdk-go"

func runIn(t *testing.T, folder string, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = folder, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}

// onceIsEnough skips, under the race detector, a test that shows it nothing which the SDK's other tests do not.
func onceIsEnough(t *testing.T) {
	t.Helper()
	if slices.Contains(buildFlags, "-race") {
		t.Skip("this runs without the race detector")
	}
}

// The SDK is a module of its own, which ./... leaves out.
func TestTheSDKPassesItsOwnTestsAndNeedsFewModules(t *testing.T) {
	t.Parallel()
	runIn(t, sdkFolder, nil, "go", append(append([]string{"test"}, buildFlags...), "./...")...)
	allowed := regexp.MustCompile(`^(tiffin/mobile-sdk-go|github.com/(eclipse/paho.golang|coder/websocket|gofrs/flock)|golang.org/x/sys|google.golang.org/protobuf)$`)
	for module := range strings.FieldsSeq(runIn(t, sdkFolder, nil, "go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", ".")) {
		if !allowed.MatchString(module) {
			t.Errorf("an app would pull in %s", module)
		}
	}
}

// exportedBySDK lists its types, functions, methods and fields.
func exportedBySDK(t *testing.T) (names []string) {
	files, _ := filepath.Glob(sdkFolder + "/*.go")
	for _, path := range files {
		file, err := parser.ParseFile(gotoken.NewFileSet(), path, nil, 0)
		if must(t, err); !strings.HasSuffix(path, "_test.go") && ast.FileExports(file) {
			for node := range ast.Preorder(file) {
				switch n := node.(type) {
				case *ast.FuncDecl:
					names = append(names, n.Name.Name)
				case *ast.TypeSpec:
					names = append(names, n.Name.Name)
				case *ast.Field:
					for _, name := range n.Names {
						names = append(names, name.Name)
					}
				}
			}
		}
	}
	return names
}

func TestGobindSkipsNothingAndItsJavaCompiles(t *testing.T) {
	onceIsEnough(t)
	t.Parallel()
	out := t.TempDir()
	runIn(t, "../tools/gobind", nil, "go", "tool", "gobind", "-lang=java,objc", "-outdir", out, "tiffin/mobile-sdk-go")
	names := exportedBySDK(t)
	for _, pattern := range []string{"java/tiffin/*.java", "src/gobind/Tiffin.objc.h"} {
		files, _ := filepath.Glob(filepath.Join(out, pattern))
		var code string
		for _, file := range files {
			text, err := os.ReadFile(file)
			must(t, err)
			code += string(text)
		}
		if skipped := regexp.MustCompile(`// skipped .*`).FindAllString(code, -1); skipped != nil || len(names) < 100 {
			t.Errorf("%s: of %d names, %q", pattern, len(names), skipped)
		}
		code = strings.ToLower(regexp.MustCompile(`(?s)/\*.*?\*/`).ReplaceAllString(code, ""))
		for _, name := range names {
			if ast.IsExported(name) && !strings.Contains(code, strings.ToLower(name)) {
				t.Errorf("%s lacks %s", pattern, name)
			}
		}
	}
	// The bindings' runtime names one class of Android's.
	must(t, os.WriteFile(filepath.Join(out, "java/go/Context.java"), []byte("package android.content; public class Context {}"), 0o600))
	sources, _ := filepath.Glob(filepath.Join(out, "java/*/*.java"))
	runIn(t, out, nil, need.Program(t, "java"), append([]string{"-m", "jdk.compiler/com.sun.tools.javac.Main", "-d", "classes"}, sources...)...)
}

func TestTheGoExamplesDeliverAnOrderAndWatchIt(t *testing.T) {
	onceIsEnough(t)
	t.Parallel()
	n, bin := serve(t), t.TempDir()
	runIn(t, sdkFolder, nil, "go", "build", "-o", bin, "./examples/...")
	n.importOrder("o1", "c1", "r1")
	customer := exec.CommandContext(t.Context(), filepath.Join(bin, "customer"), "http://"+n.http, "o1")
	customer.Env = []string{"TOKEN=" + token("customer", "c1")}
	pipe, _ := customer.StdoutPipe()
	must(t, customer.Start())
	out := bufio.NewReader(pipe)
	first, _ := out.ReadString('\n')
	runIn(t, bin, []string{"TOKEN=" + token("rider", "r1")}, filepath.Join(bin, "rider"), "http://"+n.http, "r1", "o1")
	rest, _ := io.ReadAll(out)
	if must(t, customer.Wait()); first != "o1 is ACCEPTED\n" || !strings.HasSuffix(string(rest), "o1 is DELIVERED\n") || len(n.history("r1")) != 2 {
		t.Errorf("the customer saw %s%s, and history is %v", first, rest, n.history("r1"))
	}
}

func TestTheGuidesPlainMQTTExampleRuns(t *testing.T) {
	onceIsEnough(t)
	t.Parallel()
	for _, program := range []string{"sh", "curl", "mosquitto_pub", "mosquitto_sub"} {
		need.Program(t, program)
	}
	guide, err := os.ReadFile("../docs/sdk.md")
	must(t, err)
	n := serve(t)
	_, port, _ := net.SplitHostPort(n.mqtt)
	env := []string{"HTTP=http://" + n.http, "PORT=" + port, "TIFFIN_SECRET=" + secret, "no_proxy=*", "PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH")}
	out := runIn(t, t.TempDir(), env, "sh", "-ec", string(regexp.MustCompile("(?s)```sh\n(.*?)```").FindSubmatch(guide)[1]))
	if history := n.history("r1"); !strings.Contains(out, `"activity":"idle"`) || len(history) != 1 || history[0].Verdict != "live" {
		t.Errorf("it printed %s, and history is %v", out, history)
	}
}
