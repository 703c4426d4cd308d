/**
 * Migrates every key of a cluster whose writers are stopped from one ring to another. The entry
 * point is {@link dev.hashring.core.reshard.Reshard}.
 *
 * <p>A key on a server that owns it only in the new ring is either migrated or orphaned. The order
 * of steps distinguishes the two after a crash: a reshard deletes every orphaned key, then writes a
 * checkpoint to each server, and only then migrates keys. While the checkpoints exist, such a key
 * was migrated, and a key on both owners was copied but not yet deleted from its source. The
 * checkpoints are deleted once the placement is verified and the servers have saved.
 */
@NullMarked
package dev.hashring.core.reshard;

import org.jspecify.annotations.NullMarked;
