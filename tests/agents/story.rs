//! An approval, hours later, finishes the job.
