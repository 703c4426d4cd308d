/**
 * The two built-in circles. {@code ring} ({@link RingProvider}) hashes a {@link PointLabelTemplate}
 * for each point and delegates to {@link dev.hashring.api.PointCircle}. {@link ShardCircle} is not
 * a plugin: it selects the shuffle shards of every ring.
 *
 * <h2>The {@code slots} algorithm</h2>
 *
 * <p>{@code slots} is weighted rendezvous hashing with a precomputed lookup table. The hash space
 * is divided into S equal slots. Each of the n members has a pseudo-random <i>score</i> for each
 * slot, and sorting the members by ascending score gives the slot's preference list, whose first
 * member is the owner. Scores are exponentially distributed with the member's weight as the rate,
 * so a member owns slots in proportion to its weight. A score does not depend on other members, so
 * adding or removing a member moves only the keys that it gains or loses.
 *
 * <p>Computing all n * S scores would make the table slow to build. Instead, each member has a
 * {@link SlotPermutation}, seeded by its name, and its score for a slot increases with the slot's
 * <i>index</i> in that permutation. The permutation is invertible, and both directions are used:
 *
 * <ul>
 *   <li>Index to slot lists a member's lowest scores first. {@link SlotTableBuilder} enumerates
 *       only a prefix of each permutation, which determines the owner of nearly every slot, through
 *       {@link MinScoreTable} if weights differ. For an added member, {@link SlotTable} enumerates
 *       only that member's prefix.
 *   <li>Slot to index scores every member for one slot. {@link Rendezvous} finds the owner this way
 *       while {@link SlotCircle} has no table, and {@link FallbackSearch} finds the preference
 *       list. {@link SlotFiller} does it in batches, for the slots that no prefix contains and for
 *       those of a removed member.
 * </ul>
 *
 * <p>A lookup takes O(1) time with the table, and O(n) without it or for a fallback member. A build
 * takes expected O(S log n) time. The table takes one byte per slot for up to 255 members and two
 * above that, and each member takes about 88 bytes.
 *
 * <p>The logarithmic weighting is related to that of Schindelhauer and Schomaker, "Weighted
 * distributed hash tables" (SPAA 2005). GitHub's GLB Director also precomputes rendezvous hashing
 * into a table. {@code docs/placement.md} has the sources, the cost of each operation, and the
 * definitions of the permutation and the score, which must never change.
 */
@NullMarked
package dev.hashring.core.circle;

import org.jspecify.annotations.NullMarked;
