import android.content.Context
import android.location.Location
import android.location.LocationListener
import android.location.LocationManager
import android.net.ConnectivityManager
import android.net.Network
import android.os.Looper
import android.os.SystemClock
import android.util.Log
import tiffin.*

/** Keep one in a foreground service of type `location`. `fetchToken` may block, and throws if it fails. */
class Tracker(context: Context, config: Config, id: String, fetchToken: () -> String) : RiderListener, LocationListener {
    private val gps = context.getSystemService(LocationManager::class.java)
    private val networks = context.getSystemService(ConnectivityManager::class.java)
    private val onNetwork = object : ConnectivityManager.NetworkCallback() {
        override fun onAvailable(network: Network) = rider.networkChanged()
    }
    val rider: Rider = Tiffin.newRider(config, id, context.noBackupFilesDir.path, { fetchToken() }, this)

    init {
        networks.registerDefaultNetworkCallback(onNetwork)
    }

    fun startShift() {
        rider.startShift(0)
        onRate(4000, "riding") // until the server says: the phone may be offline
    }

    fun endShift() {
        rider.endShift(0)
        onRate(0, "off")
    }

    override fun onRate(intervalMillis: Long, activity: String) {
        gps.removeUpdates(this)
        if (intervalMillis > 0) {
            gps.requestLocationUpdates(LocationManager.GPS_PROVIDER, intervalMillis, 0f, this, Looper.getMainLooper())
        }
    }

    override fun onLocationChanged(fix: Location) {
        // fix.time may be the satellites' time. The SDK wants the phone's, which it corrects.
        val age = (SystemClock.elapsedRealtimeNanos() - fix.elapsedRealtimeNanos) / 1_000_000
        rider.record(
            System.currentTimeMillis() - age, fix.latitude, fix.longitude,
            if (fix.hasAccuracy()) fix.accuracy.toDouble() else -1.0,
            if (fix.hasSpeed()) fix.speed.toDouble() else -1.0,
            if (fix.hasBearing()) fix.bearing.toDouble() else -1.0,
        )
    }

    // An app shows these. It calls rider.accept(offer.id) off the main thread, and rider.pickup(order, 0) from any.
    override fun onOffer(offer: Offer) = log("offer ${offer.id}: ${offer.expiresAt - rider.serverTime()} ms to answer")
    override fun onTrip(trip: Trip) = log("${trip.stopCount()} stops left")
    override fun onNotice(notice: Notice) = log(notice.text)
    override fun onProblem(problem: Problem) = log(problem.detail)
    override fun onConnection(online: Boolean, detail: String) = log("online: $online, $detail")

    private fun log(text: String) {
        Log.i("Tracker", text)
    }

    fun close() {
        networks.unregisterNetworkCallback(onNetwork)
        gps.removeUpdates(this)
        rider.close()
    }
}
