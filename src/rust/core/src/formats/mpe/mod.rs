//! The names and numbers that MPE gives to MPI calls. CLOG, CLOG2 and SLOG share them.

mod ranks;

pub use ranks::RankCounts;

use once_cell::sync::Lazy;

/// Series of calls with consecutive pairs of events, each with its first start event in CLOG2.
const NUMBERED_RUNS: [(i32, &str); 5] = [
    (
        0,
        "Allgather Allgatherv Allreduce Alltoall Alltoallv Barrier Bcast Gather Gatherv \
         Op_create Op_free Reduce_scatter Reduce Scan Scatter Scatterv Attr_delete Attr_get \
         Attr_put Comm_compare Comm_create Comm_dup Comm_free Comm_group Comm_rank \
         Comm_remote_group Comm_remote_size Comm_size Comm_split Comm_test_inter \
         Group_compare Group_difference Group_excl Group_free Group_incl Group_intersection \
         Group_rank Group_range_excl Group_range_incl Group_size Group_translate_ranks \
         Group_union Intercomm_create Intercomm_merge Keyval_create Keyval_free Abort \
         Error_class Errhandler_create Errhandler_free Errhandler_get Error_string \
         Errhandler_set Get_processor_name Initialized Wtick Wtime Address Bsend Bsend_init \
         Buffer_attach Buffer_detach Cancel Request_free Recv_init Send_init Get_elements \
         Get_count Ibsend Iprobe Irecv Irsend Isend Issend Pack Pack_size Probe Recv Rsend \
         Rsend_init Send Sendrecv Sendrecv_replace Ssend Ssend_init Start Startall Test \
         Testall Testany Test_cancelled Testsome Type_commit Type_contiguous Type_extent \
         Type_free Type_hindexed Type_hvector Type_indexed Type_lb Type_size Type_struct \
         Type_ub Type_vector Unpack Wait Waitall Waitany Waitsome Cart_coords Cart_create \
         Cart_get Cart_map Cart_shift Cartdim_get Dims_create Graph_create Graph_get \
         Graph_map Graph_neighbors Graph_neighbors_count Graphdims_get Topo_test Recv_idle \
         Cart_rank Cart_sub",
    ),
    (
        256,
        "File_open File_close File_delete File_set_size File_preallocate File_get_size \
         File_get_group File_get_amode File_set_info File_get_info File_set_view \
         File_get_view File_read_at File_read_at_all File_write_at File_write_at_all \
         File_iread_at File_iwrite_at File_read File_read_all File_write File_write_all \
         File_iread File_iwrite File_seek File_get_position File_get_byte_offset \
         File_read_shared File_write_shared File_iread_shared File_iwrite_shared \
         File_read_ordered File_write_ordered File_seek_shared File_get_position_shared \
         File_read_at_all_begin File_read_at_all_end File_write_at_all_begin \
         File_write_at_all_end File_read_all_begin File_read_all_end File_write_all_begin \
         File_write_all_end File_read_ordered_begin File_read_ordered_end \
         File_write_ordered_begin File_write_ordered_end File_get_type_extent \
         Register_datarep File_set_atomicity File_get_atomicity File_sync",
    ),
    (
        362,
        "Accumulate Alloc_mem Free_mem Get Put Win_complete Win_create Win_fence Win_free \
         Win_get_group Win_get_name Win_lock Win_post Win_set_name Win_start Win_test \
         Win_unlock Win_wait",
    ),
    (
        402,
        "Comm_spawn Comm_spawn_multiple Comm_get_parent Comm_accept Comm_connect \
         Comm_disconnect Comm_join Comm_set_name Comm_get_name Open_port Close_port \
         Lookup_name Publish_name Unpublish_name Dist_graph_create_adjacent Dist_graph_create",
    ),
    (
        436,
        "Dist_graph_neighbors Mprobe Mrecv Improbe Imrecv Comm_create_group Comm_split_type \
         Comm_idup Comm_dup_with_info Comm_set_info Comm_get_info",
    ),
];

/// CLOG and SLOG keep this many characters of a name.
const LABEL_LENGTH: usize = 15;

static CALLS: Lazy<Vec<(i32, String)>> = Lazy::new(|| {
    let numbered = |&(first, calls): &(i32, &'static str)| {
        (first..).step_by(2).zip(calls.split(' ').map(|call| format!("MPI_{call}")))
    };
    NUMBERED_RUNS.iter().flat_map(numbered).collect()
});

/// The call that a CLOG2 start event is reserved for.
pub fn call_starting_with(event: i32) -> Option<&'static str> {
    CALLS.iter().find(|(start, _)| *start == event).map(|(_, name)| name.as_str())
}

/// The C name for a label in capitals such as `SEND`. A cut label can fit several calls: then
/// the one numbered `hint` wins, or else the shortest.
pub fn call_labelled(label: &str, hint: Option<i32>) -> Option<&'static str> {
    let fits = |name: &str| {
        let call = &name["MPI_".len()..];
        let kept = if label.len() == LABEL_LENGTH { call.get(..LABEL_LENGTH) } else { Some(call) };
        kept.is_some_and(|kept| kept.bytes().map(|b| b.to_ascii_uppercase()).eq(label.bytes()))
    };
    CALLS
        .iter()
        .filter(|(_, name)| fits(name))
        .min_by_key(|(start, name)| (Some(*start) != hint, name.len()))
        .map(|(_, name)| name.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_become_c_names() {
        assert_eq!(call_labelled("SENDRECV", None), Some("MPI_Sendrecv"));
        assert_eq!(call_labelled("SENDRECV_REPLAC", None), Some("MPI_Sendrecv_replace"));
        assert_eq!(call_labelled("FILE_READ_AT_AL", None), Some("MPI_File_read_at_all"));
        assert_eq!(call_labelled("Reduce", None), None);
        assert_eq!(call_labelled("SOLVE", None), None);
    }
}
