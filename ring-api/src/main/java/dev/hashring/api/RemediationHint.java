package dev.hashring.api;

import java.io.Serializable;

/**
 * One way to fix the cause of a {@link StoreException}. It is data, so that each interface can show
 * the action in its own terms: the exception's message has a Java call, and the {@code ring}
 * command prints a command line.
 *
 * @param instruction the start of a sentence that the action completes, or a whole sentence without
 *     its period if the action is {@link Action#NONE}
 * @param action the operation of Ring to run
 * @param argument the node's name or the count that {@code action} takes, or the empty string
 */
public record RemediationHint(String instruction, Action action, String argument)
    implements Serializable {
  /** An operation of a store or a reshard. */
  public enum Action {
    /** None; the instruction is complete. */
    NONE(""),
    /** Initializes a store. */
    INIT("ConsistentHashNode.init(config)"),
    /** Lists the keys that prevent a store's initialization. */
    INIT_DRY_RUN("ConsistentHashNode.dryRunInit(config, System.out::println)"),
    /** Shows each node's health. */
    STATUS("admin().status()"),
    /** Lists the keys that are misplaced or are not strings. */
    VERIFY("admin().status(System.out::println)"),
    /** Deletes the keys on nodes that do not own them. */
    DELETE_STRAYS("admin().deleteStrays()"),
    /** Shows the ring that the store follows. */
    PRINT_RING("admin().ring()"),
    /** Migrates the store to another ring. */
    REBALANCE("admin().to(target).run()"),
    /** Records the addresses that the caller's ring file has. */
    READDRESS("admin().to(config).run()"),
    /** Migrates the store to a ring without the node, whose keys are lost. */
    DECLARE_LOST("admin().to(target).lost(\"%s\").run()"),
    /** Lets an empty server replace the node. */
    RESEED("admin().reseed(\"%s\")"),
    /** Lets the node serve again after a rollback. */
    ACCEPT_ROLLBACK("admin().acceptRollback(\"%s\")"),
    /** As {@link #ACCEPT_ROLLBACK}, for the address that the target ring gives the node. */
    ACCEPT_ROLLBACK_IN_TARGET("ConsistentHashNode.open(target).admin().acceptRollback(\"%s\")"),
    /** Lists the keys on servers that do not own them in a reshard's old ring. */
    RESHARD_LIST_STRAYS("listStrays(System.out::println)"),
    /** Lets a reshard delete those keys, up to the count if there is one. */
    RESHARD_DELETE_STRAYS("deleteStrays(%s)"),
    /** Lets a reshard resume although keys may have been lost. */
    RESHARD_ACCEPT_LOSS("acceptLoss()");

    private final String javaCall;

    Action(String javaCall) {
      this.javaCall = javaCall;
    }
  }

  /** Returns a hint that needs no operation of Ring. */
  public static RemediationHint of(String instruction) {
    return of(instruction, Action.NONE);
  }

  /** Returns a hint whose action takes no argument. */
  public static RemediationHint of(String instruction, Action action) {
    return new RemediationHint(instruction, action, "");
  }

  /** Returns the instruction, with the action as a Java call. */
  @Override
  public String toString() {
    String literal = argument.replace("\\", "\\\\").replace("\"", "\\\"");
    return action == Action.NONE
        ? instruction
        : instruction + ": " + action.javaCall.replace("%s", literal);
  }
}
