package dev.hashring.grpc;

import static io.grpc.ConnectivityState.CONNECTING;
import static io.grpc.ConnectivityState.IDLE;
import static io.grpc.ConnectivityState.READY;
import static io.grpc.ConnectivityState.SHUTDOWN;
import static io.grpc.ConnectivityState.TRANSIENT_FAILURE;

import dev.hashring.api.Member;
import io.grpc.ClientStreamTracer;
import io.grpc.ConnectivityState;
import io.grpc.ConnectivityStateInfo;
import io.grpc.EquivalentAddressGroup;
import io.grpc.LoadBalancer.CreateSubchannelArgs;
import io.grpc.LoadBalancer.Helper;
import io.grpc.LoadBalancer.PickResult;
import io.grpc.LoadBalancer.Subchannel;
import io.grpc.Status;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One member's subchannel, with the connectivity states of gRPC proposal A42: it connects when
 * first picked, and stays in {@code TRANSIENT_FAILURE} until it is {@code READY} again.
 *
 * <p>Pickers call {@link #pick}, {@link #getName}, {@link #isSlow} and {@link #isInZone} from any
 * thread. All other methods must run in the channel's synchronization context.
 */
final class GrpcBackend {
  interface StateListener {
    /** Called on each state change; {@code healthChanged} is true on failure and on recovery. */
    void onStateChange(boolean healthChanged);
  }

  /** The connection time after which a backend is slow. A normal handshake takes much less. */
  private static final Duration SLOW_CONNECT_TIME = Duration.ofSeconds(1);

  /**
   * The time after which a connection attempt is abandoned. grpc-java waits indefinitely for a
   * server that accepts a connection and never responds.
   */
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(20);

  private final Helper helper;
  private final ClientStreamTracer.Factory tracerFactory;
  private final StateListener listener;
  private final ChannelTimer connectTimer;
  private Subchannel subchannel;
  private volatile PickResult readyResult;
  private volatile ResolvedEndpoint endpoint;

  /** The number of abandoned attempts, each of which replaced the subchannel. */
  private int timeoutCount;

  private Status lastFailure = Status.OK;
  private volatile ConnectivityState state = IDLE;
  private volatile boolean slow;

  GrpcBackend(
      Helper helper,
      ResolvedEndpoint endpoint,
      ClientStreamTracer.Factory tracerFactory,
      StateListener listener) {
    this.helper = helper;
    this.endpoint = endpoint;
    this.listener = listener;
    connectTimer = new ChannelTimer(helper);
    this.tracerFactory = tracerFactory;
    startSubchannel();
  }

  /** Returns the subchannel if it is ready, or else a result that buffers the call. */
  PickResult pick() {
    ConnectivityState currentState = state;
    if (currentState == READY) {
      return readyResult;
    }
    if (currentState == IDLE) {
      helper.getSynchronizationContext().execute(this::requestConnection);
    }
    return PickResult.withNoResult();
  }

  /** Returns whether it has been connecting for at least {@link #SLOW_CONNECT_TIME}. */
  boolean isSlow() {
    return slow;
  }

  boolean isInZone(@Nullable String zone) {
    return zone != null && zone.equals(endpoint.member().zone());
  }

  String getName() {
    return endpoint.member().name();
  }

  ConnectivityState getState() {
    return state;
  }

  boolean hasFailed() {
    return state == TRANSIENT_FAILURE;
  }

  Status getLastFailure() {
    return lastFailure;
  }

  /** Returns the ring member, marked down while this backend has failed. */
  Member getMember() {
    return hasFailed() ? endpoint.member().withDown(true) : endpoint.member();
  }

  /** Returns whether {@code other} is the same server, so that the subchannel can be reused. */
  boolean isSameServer(ResolvedEndpoint other) {
    return other.equals(endpoint) || other.sharesAddressWith(endpoint);
  }

  void updateEndpoint(ResolvedEndpoint newEndpoint) {
    if (!newEndpoint.groups().equals(endpoint.groups())) {
      subchannel.updateAddresses(newEndpoint.rotateAddresses(timeoutCount));
    }
    endpoint = newEndpoint;
  }

  void requestConnection() {
    if (state == IDLE) {
      transitionTo(CONNECTING);
      subchannel.requestConnection();
    }
  }

  void shutdown() {
    transitionTo(SHUTDOWN);
    subchannel.shutdown();
  }

  private void startSubchannel() {
    // Rotated, because a subchannel never proceeds past an address that does not respond.
    List<EquivalentAddressGroup> groups = endpoint.rotateAddresses(timeoutCount);
    Subchannel created =
        helper.createSubchannel(CreateSubchannelArgs.newBuilder().setAddresses(groups).build());
    subchannel = created;
    readyResult = PickResult.withSubchannel(created, tracerFactory);
    created.start(
        stateInfo -> {
          if (created.equals(subchannel)) {
            onSubchannelState(stateInfo);
          }
        });
  }

  private void onSubchannelState(ConnectivityStateInfo stateInfo) {
    ConnectivityState newState = stateInfo.getState();
    if (state == SHUTDOWN || newState == SHUTDOWN) {
      return;
    }
    if (newState == TRANSIENT_FAILURE || newState == IDLE) {
      helper.refreshNameResolution();
    }
    if (newState == TRANSIENT_FAILURE) {
      lastFailure = stateInfo.getStatus();
    }
    boolean hadFailed = hasFailed();
    if (!hadFailed || newState == READY) {
      transitionTo(newState);
    } else if (newState == IDLE) {
      subchannel.requestConnection(); // A failed backend is never picked, so it reconnects itself.
    } else if (newState == CONNECTING) {
      connectTimer.schedule(CONNECT_TIMEOUT, this::onConnectTimeout);
    } else {
      connectTimer.cancel(); // The subchannel is in backoff.
    }
    listener.onStateChange(hasFailed() != hadFailed);
  }

  private void transitionTo(ConnectivityState newState) {
    if (newState == state) {
      return;
    }
    state = newState;
    slow = false;
    connectTimer.cancel();
    if (newState == CONNECTING) {
      connectTimer.schedule(SLOW_CONNECT_TIME, this::onSlowConnect);
    }
  }

  private void onSlowConnect() {
    slow = true;
    connectTimer.schedule(CONNECT_TIMEOUT.minus(SLOW_CONNECT_TIME), this::onConnectTimeout);
    listener.onStateChange(false);
  }

  /** Replaces the subchannel, which has no other way to cancel its connection attempt. */
  private void onConnectTimeout() {
    boolean hadFailed = hasFailed();
    lastFailure =
        Status.UNAVAILABLE.withDescription(
            "not connected after " + CONNECT_TIMEOUT.toSeconds() + " seconds");
    transitionTo(TRANSIENT_FAILURE);
    subchannel.shutdown();
    timeoutCount++;
    startSubchannel();
    subchannel.requestConnection();
    helper.refreshNameResolution();
    listener.onStateChange(!hadFailed);
  }
}
