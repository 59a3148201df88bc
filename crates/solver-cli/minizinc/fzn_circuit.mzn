predicate clew_circuit(array[int] of var int: x, int: first);

% As in MiniZinc's own definition, no node follows itself, even if it is the only one.
predicate fzn_circuit(array[int] of var int: x) =
    if length(x) <= 1 then length(x) = 0 else clew_circuit(x, min(index_set(x))) endif;
