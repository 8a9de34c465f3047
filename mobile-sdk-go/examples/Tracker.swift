import CoreLocation
import Network
import Tiffin

/// Make one on the main thread, in an app with the `location` background mode. `fetchToken` may block.
final class Tracker: NSObject, TiffinRiderListenerProtocol, TiffinTokenSourceProtocol, CLLocationManagerDelegate {
    private(set) var rider: TiffinRider!
    private let fetchToken: () throws -> String
    private let gps = CLLocationManager()
    private let networks = NWPathMonitor()
    private var interval: TimeInterval = 4
    private var last = Date.distantPast

    init(config: TiffinConfig, id: String, fetchToken: @escaping () throws -> String) throws {
        self.fetchToken = fetchToken
        super.init()
        let folder = FileManager.default.urls(for: .applicationSupportDirectory, in: .userDomainMask)[0]
        var error: NSError?
        rider = TiffinNewRider(config, id, folder.path, self, self, &error)
        if let error { throw error }
        gps.delegate = self
        gps.allowsBackgroundLocationUpdates = true
        gps.pausesLocationUpdatesAutomatically = false
        networks.pathUpdateHandler = { [weak self] path in
            if path.status == .satisfied { self?.rider.networkChanged() }
        }
        networks.start(queue: .main)
    }

    func token(_ error: NSErrorPointer) -> String {
        do { return try fetchToken() } catch let failure {
            error?.pointee = failure as NSError
            return ""
        }
    }

    func startShift() throws {
        try rider.startShift(0)
        onRate(4000, activity: "riding") // until the server says: the phone may be offline
    }

    func endShift() throws {
        try rider.endShift(0)
        onRate(0, activity: "off")
    }

    func onRate(_ intervalMillis: Int64, activity: String?) {
        DispatchQueue.main.async {
            self.interval = Double(intervalMillis) / 1000
            if intervalMillis > 0 { self.gps.startUpdatingLocation() } else { self.gps.stopUpdatingLocation() }
        }
    }

    // Core Location has no interval, so fixes that come too soon are left out. Its unknown values are negative already.
    func locationManager(_ manager: CLLocationManager, didUpdateLocations fixes: [CLLocation]) {
        for fix in fixes where fix.horizontalAccuracy >= 0 && abs(fix.timestamp.timeIntervalSince(last)) > interval - 0.5 {
            last = fix.timestamp
            try? rider.record(
                Int64(fix.timestamp.timeIntervalSince1970 * 1000), lat: fix.coordinate.latitude, lon: fix.coordinate.longitude,
                accuracy: fix.horizontalAccuracy, speed: fix.speed, bearing: fix.course)
        }
    }

    // An app shows these. It calls rider.accept(offer.id_) off the main thread, and rider.pickup(order, at: 0) from any.
    func onOffer(_ offer: TiffinOffer?) { print("offer", offer!.id_) }
    func onTrip(_ trip: TiffinTrip?) { print(trip!.stopCount(), "stops left") }
    func onNotice(_ notice: TiffinNotice?) { print(notice!.text) }
    func onProblem(_ problem: TiffinProblem?) { print(problem!.detail) }
    func onConnection(_ online: Bool, detail: String?) { print("online:", online, detail!) }

    func close() {
        networks.cancel()
        gps.stopUpdatingLocation()
        rider.close()
    }
}
