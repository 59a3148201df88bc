include "fzn_disjunctive.mzn";

% Only tasks that may take no time need more than the plain constraint says.
predicate fzn_disjunctive_strict(array[int] of var int: s, array[int] of var int: d) =
    fzn_disjunctive(s, d) /\
    forall(i, j in index_set(s) where i < j /\ (lb(d[i]) <= 0 \/ lb(d[j]) <= 0))(
        s[i] + d[i] <= s[j] \/ s[j] + d[j] <= s[i]);
