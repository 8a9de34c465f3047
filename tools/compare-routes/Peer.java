import com.graphhopper.GHRequest;
import com.graphhopper.GHResponse;
import com.graphhopper.GraphHopper;
import com.graphhopper.config.CHProfile;
import com.graphhopper.config.Profile;
import com.graphhopper.jackson.Jackson;
import com.graphhopper.util.CustomModel;
import com.graphhopper.util.GHUtility;
import com.graphhopper.util.TurnCostsConfig;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/**
 * GraphHopper's side of scripts/compare-routes. Arguments: MODEL TURNS EXTRACT CACHE [PAIRS DISTANCES]. MODEL is a file, or
 * "stock" for GraphHopper's own car. TURNS is whether to obey turn restrictions, which needs its slower, edge-based hierarchy.
 */
public class Peer {
    public static void main(String[] args) throws Exception {
        double start = cpuSeconds();
        CustomModel model = args[0].equals("stock")
                ? GHUtility.loadCustomModelFromJar("car.json")
                : Jackson.newObjectMapper().readValue(new File(args[0]), CustomModel.class);
        Profile profile = new Profile("car").setCustomModel(model);
        if (Boolean.parseBoolean(args[1])) {
            profile.setTurnCostsConfig(new TurnCostsConfig(List.of("motorcar", "motor_vehicle"), 20));
        }
        GraphHopper hopper = new GraphHopper().setOSMFile(args[2]).setGraphHopperLocation(args[3]).setProfiles(profile);
        hopper.setEncodedValuesString("car_access|block_private=false, car_average_speed, road_access, road_class, road_class_link, max_speed");
        hopper.getReaderConfig().setIgnoredHighways(List.of("footway", "cycleway", "path", "pedestrian", "steps"));
        hopper.getCHPreparationHandler().setCHProfiles(new CHProfile("car"));
        hopper.importOrLoad();
        System.out.printf(Locale.ROOT, "load %.2f s, ", cpuSeconds() - start);
        if (args.length > 4) {
            measure(hopper, Path.of(args[4]), Path.of(args[5]));
        }
        System.gc();
        long heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
        String peak = Files.readString(Path.of("/proc/self/status")).replaceAll("(?s).*VmHWM:\\s*(\\d+).*", "$1");
        System.out.printf("live heap %d MiB, peak RSS %d MiB%n", heap >> 20, Long.parseLong(peak) >> 10);
        hopper.close();
    }

    // The best of many rounds counts, so the compiler's time does not.
    static void measure(GraphHopper hopper, Path pairs, Path distances) throws Exception {
        double[] degrees = Arrays.stream(Files.readString(pairs).trim().split("\\s+")).mapToDouble(Double::parseDouble).toArray();
        double[] metres = new double[degrees.length / 4];
        double best = 0;
        for (double until = cpuSeconds() + 30; cpuSeconds() < until; ) {
            double start = cpuSeconds();
            for (int i = 0; i < metres.length; i++) {
                GHRequest request = new GHRequest(degrees[4 * i], degrees[4 * i + 1], degrees[4 * i + 2], degrees[4 * i + 3]).setProfile("car");
                GHResponse response = hopper.route(request.putHint("instructions", false).putHint("way_point_max_distance", 0));
                metres[i] = response.hasErrors() ? Double.NaN : response.getBest().getDistance();
            }
            best = Math.max(best, metres.length / (cpuSeconds() - start));
        }
        System.out.printf(Locale.ROOT, "%.0f routes/s, ", best);
        Files.write(distances, Arrays.stream(metres).mapToObj(Double::toString).toList());
    }

    static double cpuSeconds() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos() / 1e9;
    }
}
