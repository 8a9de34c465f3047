import static java.nio.charset.StandardCharsets.UTF_8;

import com.hivemq.client.mqtt.MqttGlobalPublishFilter;
import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.mqtt3.Mqtt3Client;
import com.hivemq.client.mqtt.mqtt5.Mqtt5Client;
import com.hivemq.client.mqtt.mqtt5.message.publish.Mqtt5PublishResult.Mqtt5Qos1Result;

/** A rider's app on HiveMQ's client. Arguments: host, port, token, and three fixes. It prints what it is sent. */
public class HiveRider {
    public static void main(String[] args) throws Exception {
        int port = Integer.parseInt(args[1]);
        byte[] token = args[2].getBytes(UTF_8);

        var five = Mqtt5Client.builder().serverHost(args[0]).serverPort(port).buildBlocking();
        var connack = five.connectWith().simpleAuth().password(token).applySimpleAuth().send();
        connack.getUserProperties().asList().forEach(p -> System.out.println("connack " + p.getName()));
        try (var inbox = five.publishes(MqttGlobalPublishFilter.ALL)) {
            five.subscribeWith().topicFilter("riders/r1/inbox").qos(MqttQos.AT_LEAST_ONCE).send();
            for (int i = 0; i < 2; i++) {
                System.out.println(new String(inbox.receive().getPayloadAsBytes(), UTF_8));
            }
        }
        for (int i = 0; i < 2; i++) { // the second goes by topic alias
            var result = (Mqtt5Qos1Result) five.publishWith().topic("riders/r1/fix").qos(MqttQos.AT_LEAST_ONCE).payload(args[3].getBytes(UTF_8))
                .userProperties().add("verdicts", "").applyUserProperties().send();
            result.getPubAck().getUserProperties().asList().forEach(p -> System.out.println(p.getName() + " " + p.getValue()));
        }
        five.publishWith().topic("riders/r1/fix").qos(MqttQos.EXACTLY_ONCE).payload(args[4].getBytes(UTF_8)).send();
        five.disconnect();

        var three = Mqtt3Client.builder().serverHost(args[0]).serverPort(port).buildBlocking();
        three.connectWith().simpleAuth().username("r1").password(token).applySimpleAuth().send();
        three.publishWith().topic("riders/r1/fix").qos(MqttQos.AT_LEAST_ONCE).payload(args[5].getBytes(UTF_8)).send();
        three.disconnect();
        System.exit(0);
    }
}
