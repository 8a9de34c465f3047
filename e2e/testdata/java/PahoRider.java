import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.concurrent.LinkedBlockingQueue;
import org.eclipse.paho.client.mqttv3.IMqttDeliveryToken;
import org.eclipse.paho.client.mqttv3.MqttAsyncClient;
import org.eclipse.paho.client.mqttv3.MqttConnectOptions;
import org.eclipse.paho.client.mqttv3.persist.MemoryPersistence;

/**
 * Eclipse Paho, first as OwnTracks on Android uses it and then as a rider's app would. Arguments: the server's URI, a
 * device credential, a token, and the last fix's time in seconds. It prints what it is sent.
 */
public class PahoRider {
    public static void main(String[] args) throws Exception {
        long last = Long.parseLong(args[3]);
        String topic = "owntracks/r1/phone";
        var options = new MqttConnectOptions();
        options.setMqttVersion(MqttConnectOptions.MQTT_VERSION_3_1);
        options.setCleanSession(false);
        options.setKeepAliveInterval(3600);
        options.setMaxInflight(510);
        options.setUserName("r1");
        options.setPassword(args[1].toCharArray());
        options.setWill(topic, "{\"_type\":\"lwt\"}".getBytes(UTF_8), 0, false);

        var ownTracks = new MqttAsyncClient(args[0], "r1" + "longdevicename".repeat(3), new MemoryPersistence());
        ownTracks.connect(options).waitForCompletion();
        var suback = ownTracks.subscribe(new String[] {"owntracks/+/+", "owntracks/+/+/event", topic + "/cmd"}, new int[] {2, 2, 2});
        suback.waitForCompletion();
        System.out.println("suback " + Arrays.toString(suback.getGrantedQos()));
        var sent = new ArrayList<IMqttDeliveryToken>();
        sent.add(ownTracks.publish(topic + "/status", "{\"_type\":\"status\"}".getBytes(UTF_8), 1, false));
        for (int i = 500; i > 0; i--) { // a backlog, all of it unacknowledged at once
            String location = "{\"_type\":\"location\",\"lat\":17.72,\"lon\":83.3,\"tst\":" + (last - 5 * i) + "}";
            sent.add(ownTracks.publish(topic, location.getBytes(UTF_8), 1, true));
        }
        for (var token : sent) {
            token.waitForCompletion();
        }
        ownTracks.disconnect().waitForCompletion();

        options.setMqttVersion(MqttConnectOptions.MQTT_VERSION_3_1_1);
        options.setPassword(args[2].toCharArray());
        var app = new MqttAsyncClient(args[0], "app", new MemoryPersistence());
        app.connect(options).waitForCompletion();
        var inbox = new LinkedBlockingQueue<String>();
        app.subscribe("riders/r1/inbox", 1, (name, message) -> inbox.add(message.toString()));
        System.out.println(inbox.take() + "\n" + inbox.take());
        app.publish("riders/r1/fix", ("{\"lat\":17.72,\"lon\":83.3,\"ts\":" + last * 1000 + "}").getBytes(UTF_8), 2, false).waitForCompletion();
        app.disconnect().waitForCompletion();
        System.exit(0);
    }
}
